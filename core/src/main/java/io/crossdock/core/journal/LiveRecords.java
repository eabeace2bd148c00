package io.crossdock.core.journal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** The records that a state needed at a checkpoint. Filled on the loop, then used by the housekeeper. */
public final class LiveRecords {
    /** Lists records off the loop, from a copy of the state. It may list some of other regions too. */
    @FunctionalInterface
    public interface Source {
        List<Extent> list(Journal journal) throws IOException;
    }

    private static final class Region {
        long sizeBytes;
        final List<Source> sources = new ArrayList<>();
        final List<Extent> records = new ArrayList<>();
    }

    private final int regionBits;
    private final Map<Long, Region> regions = new HashMap<>();

    LiveRecords(int regionBits) {
        this.regionBits = regionBits;
    }

    public void add(Extent record) {
        Region region = region(record.position() >>> regionBits);
        region.sizeBytes += record.sizeBytes();
        region.records.add(record);
    }

    public void add(long regionNumber, long sizeBytes, Source source) {
        Region region = region(regionNumber);
        region.sizeBytes += sizeBytes;
        region.sources.add(source);
    }

    private Region region(long number) {
        return regions.computeIfAbsent(number, unused -> new Region());
    }

    /** Counts a record once for each queue that holds it. */
    long sizeBytes(long region) {
        return region(region).sizeBytes;
    }

    /** Distinct and in order. */
    List<Extent> in(long number, Journal journal) throws IOException {
        Region region = region(number);
        TreeSet<Extent> all = new TreeSet<>(Comparator.comparingLong(Extent::position));
        all.addAll(region.records);
        for (Source source : region.sources) {
            source.list(journal).stream()
                    .filter(record -> record.position() >>> regionBits == number)
                    .forEach(all::add);
        }
        return List.copyOf(all);
    }
}
