package io.crossdock.cluster.ratis;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.util.SizeInBytes;

/** One group's Raft log in a stopped node's data folder. It may be missing. Reading blocks, and changes nothing. */
public record StoredLog(Path root, int group) {
    private static final SizeInBytes MAX_ENTRY = SizeInBytes.valueOf(2L * Entries.PIECE_BYTES);

    /** An entry's place. As in a Raft election, the log that ends at the greater one is the more complete. */
    public record Position(long term, long index) implements Comparable<Position> {
        @Override
        public int compareTo(Position other) {
            return term != other.term ? Long.compare(term, other.term) : Long.compare(index, other.index);
        }
    }

    public Path folder() {
        return root.resolve(Replication.FOLDER)
                .resolve(Division.idOf(group).getUuid().toString());
    }

    /** No entry is younger than this. It is the epoch if there is no log. */
    public Instant lastWritten() throws IOException {
        return Instant.ofEpochMilli(segments().stream()
                .mapToLong(segment -> segment.getPath().toFile().lastModified())
                .max()
                .orElse(0));
    }

    /** Passes on the batches after a position, committed or not, up to the first gap or damage. Returns where that is. */
    Position readAfter(Position start, Consumer<Entries.Batch> batches) throws IOException {
        Entries entries = new Entries();
        Position[] reached = {start};
        Consumer<LogEntryProto> reader = entry -> {
            if (entry.getIndex() == reached[0].index() + 1) {
                reached[0] = new Position(entry.getTerm(), entry.getIndex());
                Entries.Batch batch = entry.hasStateMachineLogEntry()
                        ? entries.add(
                                entry.getTerm(),
                                entry.getIndex(),
                                entry.getStateMachineLogEntry().getLogData())
                        : null;
                if (batch != null) {
                    batches.accept(batch);
                }
            }
        };
        for (LogSegmentPath segment : segments()) {
            LogSegment.readSegmentFile(
                    segment.getPath().toFile(),
                    segment.getStartEnd(),
                    MAX_ENTRY,
                    CorruptionPolicy.WARN_AND_RETURN,
                    null,
                    reader);
        }
        return reached[0];
    }

    private List<LogSegmentPath> segments() throws IOException {
        Path current = folder().resolve("current");
        if (!Files.isDirectory(current)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(current)) {
            return files.map(LogSegmentPath::matchLogSegment)
                    .filter(Objects::nonNull)
                    .sorted(Comparator.comparing(LogSegmentPath::getStartEnd))
                    .toList();
        }
    }
}
