package io.crossdock.api;

import java.util.List;

/** A log, with the defaults that apply to it, and the extent of each partition. */
public record LogStatus(LogSpec spec, List<Partition> partitions) {
    /** Holds offsets from {@code startOffset} up to, but not including, {@code endOffset}. Of its size, {@code localBytes} are on the nodes. */
    public record Partition(int index, long startOffset, long endOffset, long sizeBytes, long localBytes) {
        public Partition(int index, long startOffset, long endOffset, long sizeBytes) {
            this(index, startOffset, endOffset, sizeBytes, sizeBytes);
        }
    }
}
