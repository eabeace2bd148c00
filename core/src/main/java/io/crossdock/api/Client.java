package io.crossdock.api;

/**
 * Who is at the other end of a session.
 *
 * @param protocol the adapter's name
 * @param id the client's id in its protocol, or any text that tells it from the others
 */
public record Client(String protocol, String id, String remoteAddress) {}
