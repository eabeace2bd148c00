package io.crossdock.jms.delivery;

import io.crossdock.api.AdapterHost;
import io.crossdock.jms.codec.StoredFormat;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What all connections of one broker have in common.
 *
 * @param dispatchNumbers starts from the time, since clients quote numbers from before a restart
 */
public record Shared(AdapterHost host, StoredFormat format, long maxInactivityMillis, AtomicLong dispatchNumbers) {

    /** Room for the headers that are neither body nor properties, and for what a dispatch adds. */
    private static final int HEADER_BYTES = 128 << 10;

    public int maxFrameBytes() {
        return host.limits().messageBytes() + HEADER_BYTES;
    }
}
