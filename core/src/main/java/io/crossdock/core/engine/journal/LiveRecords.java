package io.crossdock.core.engine.journal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;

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
    private final NavigableMap<Long, Region> regions = new TreeMap<>();

    private final List<Consumer<Consumer<Extent>>> snapshots = new ArrayList<>();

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

    /** Takes a walk over the records of a snapshot, which runs off the loop, and only if there is anything to reclaim. */
    public void addAll(Consumer<Consumer<Extent>> snapshot) {
        snapshots.add(snapshot);
    }

    private void count(Consumer<Consumer<Extent>> snapshot) {
        Map<Long, long[]> sizes = new HashMap<>();
        snapshot.accept(record -> sizes.computeIfAbsent(record.position() >>> regionBits, unused -> new long[1])[0] +=
                record.sizeBytes());
        sizes.forEach((number, sizeBytes) -> add(number, sizeBytes[0], journal -> {
            Set<Extent> found = new HashSet<>();
            snapshot.accept(record -> {
                if (record.position() >>> regionBits == number) {
                    found.add(record);
                }
            });
            return List.copyOf(found);
        }));
    }

    private Region region(long number) {
        return regions.computeIfAbsent(number, unused -> new Region());
    }

    /** Counts a record once for each queue that holds it. */
    long sizeBytes(Journal.Span span) {
        return regionsOf(span).values().stream()
                .mapToLong(region -> region.sizeBytes)
                .sum();
    }

    /** The live records of a span, distinct and in order. */
    List<Extent> in(Journal.Span span, Journal journal) throws IOException {
        TreeSet<Extent> all = new TreeSet<>(Comparator.comparingLong(Extent::position));
        for (Region region : regionsOf(span).values()) {
            all.addAll(region.records);
            for (Source source : region.sources) {
                all.addAll(source.list(journal));
            }
        }
        return List.copyOf(
                all.subSet(new Extent(span.region() << regionBits, 0), new Extent(span.endRegion() << regionBits, 0)));
    }

    private Map<Long, Region> regionsOf(Journal.Span span) {
        snapshots.forEach(this::count);
        snapshots.clear();
        return regions.subMap(span.region(), span.endRegion());
    }
}
