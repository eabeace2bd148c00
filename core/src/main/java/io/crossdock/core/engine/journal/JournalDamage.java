package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Handler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Finds damage in the journal of a stopped node, and cuts it off. It blocks. */
public final class JournalDamage {
    private static final long READ_BYTES = 4 << 20;

    private final JournalFolder folder;
    private final Frames frames;

    public JournalDamage(Disk disk, String path, int regionBits, long salt) {
        folder = new JournalFolder(disk, path, regionBits);
        frames = new Frames(salt);
    }

    /** Whether the damage lies after the checkpoint, so that everything before it can be kept. */
    public boolean isInTail(Corruption damage) throws IOException {
        if (!damage.path().endsWith(JournalFolder.SEGMENT)) {
            return false;
        }
        CheckpointFile checkpoint = CheckpointFile.read(folder);
        return checkpoint == null || folder.start(region(damage)) + damage.offset() >= checkpoint.position();
    }

    private static long region(Corruption damage) {
        int end = damage.path().length() - JournalFolder.SEGMENT.length();
        return HexFormat.fromHexDigitsToLong(damage.path(), end - 16, end);
    }

    /** The segments from the damaged one on, by region. */
    public NavigableMap<Long, String> tail(Corruption damage) throws IOException {
        NavigableMap<Long, String> paths = new TreeMap<>();
        folder.list(JournalFolder.SEGMENT)
                .tailMap(region(damage), true)
                .keySet()
                .forEach(region -> paths.put(region, folder.file(region, JournalFolder.SEGMENT)));
        return paths;
    }

    /** Hands over the payload of each intact record after the damage. */
    public void readTail(Corruption damage, Handler<ByteBuf> payloads) throws IOException {
        for (Map.Entry<Long, String> segment : tail(damage).entrySet()) {
            try (DiskFile file = folder.disk().open(segment.getValue())) {
                ByteBuf bytes = file.read(0, Math.toIntExact(file.size()));
                int index = segment.getValue().equals(damage.path()) ? (int) damage.offset() : 0;
                while (index < bytes.writerIndex()) {
                    Frames.Frame frame = frames.read(bytes, index, folder.start(segment.getKey()) + index);
                    index += frame == null
                            ? Frames.ALIGNMENT
                            : Frames.sizeBytes(frame.batch().readableBytes());
                    while (frame != null && frame.batch().isReadable()) {
                        payloads.handle(Records.nextPayload(frame.batch()));
                    }
                }
            }
        }
    }

    /** Ends the journal just before the damage. */
    public void cutTail(Corruption damage) throws IOException {
        for (String path : tail(damage).descendingMap().values()) {
            if (!path.equals(damage.path())) {
                folder.disk().delete(path);
                continue;
            }
            try (DiskFile file = folder.disk().open(path)) {
                file.writeZeros(damage.offset(), file.size() - damage.offset());
                file.sync();
            }
        }
        folder.disk().syncFolder(folder.path());
    }

    /** Reads every record that a recovered state still needs, and returns what is wrong with each that is damaged. */
    public static List<String> checkLive(Journal journal, StateMachine<?> state) {
        LiveRecords live = new LiveRecords(journal.regionBits());
        state.reportLive(live);
        List<String> problems = new ArrayList<>();
        long from = 0;
        for (long end : Stream.concat(
                        journal.sealedSpans().stream().map(Journal.Span::endRegion),
                        Stream.of(Long.MAX_VALUE >>> journal.regionBits()))
                .toList()) {
            try {
                check(journal, live.in(new Journal.Span(from, end, 0), journal), problems);
            } catch (IOException e) {
                problems.add(String.valueOf(e.getMessage()));
            }
            from = end;
        }
        return problems;
    }

    private static void check(Journal journal, List<Extent> records, List<String> problems) throws IOException {
        int from = 0;
        long sizeBytes = 0;
        for (int i = 0; i < records.size(); i++) {
            sizeBytes += records.get(i).sizeBytes();
            if (sizeBytes >= READ_BYTES || i == records.size() - 1) {
                journal.read(records.subList(from, i + 1)).stream()
                        .filter(read -> read.record() == null)
                        .forEach(read -> problems.add(read.problem()));
                from = i + 1;
                sizeBytes = 0;
            }
        }
    }
}
