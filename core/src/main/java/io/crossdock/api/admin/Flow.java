package io.crossdock.api.admin;

/** One step that messages take. An end is a client's label or an address. The rate is in messages a second. */
public record Flow(Kind kind, String from, String to, String protocol, double rate) {
    /** From a client to an address, from there to a queue or a log, or on to a client. */
    public enum Kind {
        SEND,
        ROUTE,
        DELIVER
    }
}
