package io.crossdock.api.admin;

/**
 * A connection that has ended. One that never logged in has its listener as its protocol, and no user.
 *
 * @param cause the kind of reason, as the metrics label it
 */
public record Disconnect(long atMillis, Party client, String cause, String reason) {}
