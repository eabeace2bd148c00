package io.crossdock.stream.config;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The address that clients are told to use. An empty host or a port of zero stands for the one that they reached. */
public record Advertised(String host, int port, boolean secure) {
    private static final Pattern FORM = Pattern.compile("(?:\\[([0-9a-fA-F:.]+)]|([\\w.-]*))(?::(\\d{1,5}))?");

    public Advertised(String host, int port) {
        this(host, port, false);
    }

    public static Advertised parse(String text) {
        Matcher form = FORM.matcher(text);
        int port = !form.matches() ? -1 : form.group(3) == null ? 0 : Integer.parseInt(form.group(3));
        if (port < 0 || port > 65_535) {
            throw Refusal.invalid(StreamSettings.ADVERTISED.key() + ": " + Text.quote(text)
                    + " must be HOST or HOST:PORT, with an IPv6 address in brackets");
        }
        return new Advertised(form.group(1) != null ? form.group(1) : form.group(2), port);
    }

    /** The address to advertise to clients of the TLS port. */
    public Advertised forTls(String given) {
        Advertised told = given.isEmpty() ? new Advertised(host, 0) : parse(given);
        return new Advertised(told.host, told.port, true);
    }

    public Advertised orElse(InetSocketAddress reached) {
        return new Advertised(
                host.isEmpty() ? reached.getAddress().getHostAddress() : host,
                port == 0 ? reached.getPort() : port,
                secure);
    }

    /** Another node's address. If that node listens on every interface, its host in the cluster is used. */
    public Advertised orElse(Advertised bound, String nodeHost) {
        String listening = bound.host.matches("[0.:]+") ? nodeHost : bound.host;
        return new Advertised(host.isEmpty() ? listening : host, port == 0 ? bound.port : port);
    }
}
