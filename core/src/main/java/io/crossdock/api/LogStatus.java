package io.crossdock.api;

import java.util.List;

/** A log, with the defaults that apply to it, and the extent of each partition. */
public record LogStatus(LogSpec spec, List<Partition> partitions) {
    /** Holds offsets from {@code startOffset} up to, but not including, {@code endOffset}. */
    public record Partition(int index, long startOffset, long endOffset, long sizeBytes) {}
}
