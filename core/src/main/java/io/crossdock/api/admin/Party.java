package io.crossdock.api.admin;

/**
 * A client, as an operator knows it.
 *
 * @param connection what {@link Insight#disconnect} takes; empty for the broker's own work, such as a webhook
 * @param name its client id, or what else it calls itself; it may be empty
 */
public record Party(String connection, int node, String protocol, String name, String user, String remoteAddress) {
    /** Its name, or else its host. That stays the same when it connects again. */
    public String label() {
        int port = remoteAddress.lastIndexOf(':');
        return !name.isEmpty() ? name : port < 0 ? remoteAddress : remoteAddress.substring(0, port);
    }
}
