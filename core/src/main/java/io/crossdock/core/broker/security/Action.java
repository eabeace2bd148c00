package io.crossdock.core.broker.security;

import java.util.Locale;

/** What a permission is for. */
public enum Action {
    SEND,
    RECEIVE,
    MANAGE;

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
