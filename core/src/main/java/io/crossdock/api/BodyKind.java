package io.crossdock.api;

/** What the sender said that the body is. */
public enum BodyKind {
    NONE,
    /** UTF-8. */
    TEXT,
    BYTES,
    /** Bytes from a protocol that cannot say whether they are text. */
    UNSPECIFIED,
    MAP,
    LIST,
    /** A serialized Java object, which the broker never opens. */
    OBJECT
}
