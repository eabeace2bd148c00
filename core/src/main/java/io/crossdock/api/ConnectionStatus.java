package io.crossdock.api;

import java.util.List;

/** An open connection, or an HTTP request that is under way. */
public record ConnectionStatus(
        Party client, long connectedAtMillis, boolean tls, int subscriptions, long unsentBytes, boolean blocked) {
    /** Some connections, and how many matched in all. */
    public record Page(List<ConnectionStatus> connections, long total) {}
}
