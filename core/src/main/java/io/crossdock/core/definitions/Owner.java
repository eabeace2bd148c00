package io.crossdock.core.definitions;

/** Who made a queue or a log. What it does later, such as dead-lettering, it does as this user. */
public record Owner(String user, String protocol) {}
