package io.crossdock.core.broker.session;

import io.crossdock.api.Reason;

/** What the sessions of one protocol on one loop have passed. That loop writes it, and a scrape may read a stale value. */
public final class Traffic {
    public final String protocol;
    public long received;
    public long delivered;
    public long unmatched;
    public final long[] refused = new long[Reason.values().length];

    public Traffic(String protocol) {
        this.protocol = protocol;
    }

    @SuppressWarnings("EnumOrdinal") // Never stored.
    public void refused(Reason reason) {
        refused[reason.ordinal()]++;
    }
}
