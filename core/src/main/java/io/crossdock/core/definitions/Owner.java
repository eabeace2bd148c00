package io.crossdock.core.definitions;

/**
 * Who made a queue or a log. What it does later, such as dead-lettering, it does as this user.
 *
 * @param presence that of the node where the session was, with which a temporary queue goes
 */
public record Owner(String user, String protocol, long presence) {}
