package io.crossdock.api;

/**
 * What a consumer says about a delivery.
 *
 * @param detail recorded on the message if it is dead-lettered
 */
public record Settlement(Kind kind, String detail) {
    public static final Settlement ACCEPT = new Settlement(Kind.ACCEPT, "");
    public static final Settlement RELEASE = new Settlement(Kind.RELEASE, "");
    public static final Settlement REQUEUE = new Settlement(Kind.REQUEUE, "");
    public static final Settlement FAIL = new Settlement(Kind.FAIL, "");

    /** The choices. */
    public enum Kind {
        /** Done: remove it. */
        ACCEPT,
        /** Never looked at: put it back as it was. */
        RELEASE,
        /** Put it back flagged as redelivered, without counting an attempt. */
        REQUEUE,
        /** Count an attempt, and try again after the back-off or dead-letter it at the limit. */
        FAIL,
        /** As FAIL, and never give it to this consumer again. */
        FAIL_HERE,
        /** Dead-letter it now. */
        REJECT,
        /** As REJECT, but no application has said so, and it is kept even where a rejected message is dropped. */
        UNDELIVERABLE
    }

    public static Settlement reject(String detail) {
        return new Settlement(Kind.REJECT, detail);
    }

    public static Settlement undeliverable(String detail) {
        return new Settlement(Kind.UNDELIVERABLE, detail);
    }
}
