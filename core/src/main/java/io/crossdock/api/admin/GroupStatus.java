package io.crossdock.api.admin;

import java.util.Map;

/**
 * How far a group of readers is in a log.
 *
 * @param kind {@link #SHARED}, or the protocol whose groups own whole partitions
 * @param nextOffsets by partition, the first record that the group has not taken
 * @param unsettled records that a shared group has taken and not yet settled
 * @param lag the unsettled records, and the offsets that it has not reached
 */
public record GroupStatus(
        String name, String kind, Map<Integer, Long> nextOffsets, long unsettled, long lag, int readers) {
    public static final String SHARED = "shared";
}
