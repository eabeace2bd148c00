package io.crossdock.api;

import java.util.List;

/** A protocol's own encoding of a message. The broker stores such bytes as they came, and decodes them on demand. */
public interface MessageFormat {
    /** Stored with each message, so it never changes. */
    String name();

    /**
     * Runs on any thread.
     *
     * @throws Refusal if the bytes make no sense
     */
    Content decode(byte[] original);

    /** The properties that {@link #decode} gives. Override it if they can be read without the body. */
    default List<Property> sentProperties(byte[] original) {
        return decode(original).properties();
    }
}
