package io.crossdock.cluster.transport;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A node's host, and the first of its three consecutive cluster ports. */
public record Endpoint(String host, int port) {
    private static final Pattern FORM = Pattern.compile("(?:\\[([0-9a-fA-F:.]+)]|([\\w.-]+)):(\\d{1,5})");

    public static Endpoint parse(String text) {
        Matcher form = FORM.matcher(text.strip());
        int port = form.matches() ? Integer.parseInt(form.group(3)) : 0;
        if (port < 1 || port > 65_533) {
            throw Refusal.invalid(Text.quote(text) + " must be HOST:PORT, with an IPv6 address in brackets");
        }
        return new Endpoint(form.group(1) != null ? form.group(1) : form.group(2), port);
    }

    public Endpoint plus(int ports) {
        return new Endpoint(host, port + ports);
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
