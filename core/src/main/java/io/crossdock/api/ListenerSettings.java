package io.crossdock.api;

/** The settings that every listener has, under its name. */
public record ListenerSettings(
        String name,
        Setting<Boolean> enabled,
        Setting<String> bind,
        Setting<Integer> port,
        Setting<Integer> tlsPort,
        Setting<Boolean> proxyProtocol,
        Setting<Long> maxConnections,
        Setting<Long> maxConnectionRate,
        Setting<Long> maxSubscriptions,
        Setting<Long> maxDestinations,
        Setting<Long> maxRate) {

    /** Follows a listener's name where its TLS port is meant. */
    public static final String TLS_SUFFIX = "-tls";

    /** Its TLS port is the next one. */
    public static ListenerSettings declare(SettingGroup group, String name, int defaultPort) {
        return declare(group, name, defaultPort, defaultPort + 1);
    }

    public static ListenerSettings declare(SettingGroup group, String name, int defaultPort, int defaultTlsPort) {
        ListenerSettings listener = new ListenerSettings(
                name,
                group.flag(name + ".enabled", true, "Whether the " + name + " listener runs."),
                group.text(name + ".bind", "", "Its address, if not the broker's."),
                group.integer(
                        name + ".port", defaultPort, 0, 65_535, "Its port, before the offset; 0 takes a free one."),
                group.integer(
                        name + ".tlsPort", defaultTlsPort, 0, 65_535, "Its port for TLS, once tls.certificate is set."),
                group.flag(name + ".proxyProtocol", false, "Each of its connections starts with a PROXY header."),
                group.count(name + ".maxConnections", 0, "Its most open connections; 0 is no limit."),
                group.count(name + ".maxConnectionRate", 0, "Its most new connections each second; 0 is no limit."),
                group.count(
                        name + ".maxSubscriptions", 0, "The most subscriptions of one of its clients; 0 is no limit."),
                group.count(
                        name + ".maxDestinations", 0, "The most queues and logs that its clients own; 0 is no limit."),
                group.count(
                        name + ".maxRate", 0, "The most messages each second from all its clients; 0 is no limit."));
        listener.namespace(group);
        return listener;
    }

    /** The namespace of the clients that name none, and whose users have none. */
    public Setting<String> namespace() {
        return namespace(new SettingGroup());
    }

    private Setting<String> namespace(SettingGroup group) {
        return group.text(
                name + ".namespace",
                Namespace.DEFAULT,
                "The namespace of its clients, unless they or their users name another. It is made at the start.");
    }
}
