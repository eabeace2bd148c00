package io.crossdock.api.admin;

/** A topic or an exchange on which messages matched nothing, with the latest one's time and sender. */
public record Unmatched(String address, long count, long lastAtMillis, Party client) {}
