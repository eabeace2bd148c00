package io.crossdock.api;

/** Why a connection ended, in few enough kinds to label a metric. The text that is passed beside it has the detail. */
public enum CloseReason {
    /** The client chose to leave. */
    CLIENT,
    STOPPING,
    /** Its user lost a right. */
    REVOKED,
    /** It passed one of the {@code limits} settings, or its listener's limit on connections. */
    LIMIT,
    /** It held memory that other clients needed. */
    MEMORY,
    /** It missed its keep-alive. */
    IDLE,
    /** Core records this in place of {@link #REFUSED} if the client had not logged in. */
    NO_LOGIN,
    /** Anything else, such as a protocol error. */
    REFUSED;

    /** The reason for a close that a refusal causes. */
    public static CloseReason of(Refusal refusal) {
        return refusal.reason() == Reason.TOO_LARGE || refusal.reason() == Reason.BUSY ? LIMIT : REFUSED;
    }
}
