package io.crossdock.cluster.ratis;

import io.crossdock.core.engine.journal.Stamp;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayDeque;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.apache.ratis.util.MD5FileUtil;
import org.jspecify.annotations.Nullable;

/**
 * A group's snapshots as Ratis sees them: small files that only name an index. Ratis may purge the log before a marker,
 * so a replica that ends before the marker must be copied from another node. Markers trail the checkpoints by some
 * length of log, so that a short absence needs no copy.
 */
final class SnapshotMarkers {
    /** The overhead that is counted for each entry, so that a log of small entries is purged too. */
    private static final int ENTRY_WEIGHT_BYTES = 1_024;

    private static final int STEPS = 8;

    private record Candidate(Stamp stamp, long bytesBefore) {}

    final SimpleStateMachineStorage storage = new SimpleStateMachineStorage();
    private final long keepBytes;
    private final ArrayDeque<Candidate> candidates = new ArrayDeque<>();
    private long loggedBytes;
    private long lastCandidateBytes;
    private volatile @Nullable SnapshotInfo latest;

    SnapshotMarkers(long keepBytes) {
        this.keepBytes = keepBytes;
    }

    /** Ratis does not sync a marker that it receives, and would send a damaged one for ever; so each is written anew. */
    synchronized TermIndex load() throws IOException {
        candidates.clear();
        SingleFileSnapshotInfo found = storage.loadLatestSnapshot();
        latest = found;
        if (found == null) {
            return TermIndex.INITIAL_VALUE;
        }
        write(found.getTerm(), found.getIndex());
        return found.getTermIndex();
    }

    synchronized void logged(Stamp stamp, int sizeBytes) {
        loggedBytes += sizeBytes + ENTRY_WEIGHT_BYTES;
        if (loggedBytes - lastCandidateBytes >= keepBytes / STEPS) {
            lastCandidateBytes = loggedBytes;
            candidates.add(new Candidate(stamp, loggedBytes));
        }
    }

    synchronized boolean isDue(long checkpointedIndex) {
        Candidate oldest = candidates.peek();
        return oldest != null
                && oldest.stamp().index() <= checkpointedIndex
                && loggedBytes - oldest.bytesBefore() >= keepBytes;
    }

    /** Returns the newest marker's index. */
    synchronized long advance(long checkpointedIndex) throws IOException {
        Stamp chosen = null;
        while (isDue(checkpointedIndex)) {
            chosen = candidates.remove().stamp();
        }
        if (chosen != null) {
            latest = storage.updateLatestSnapshot(write(chosen.term(), chosen.index()));
        }
        SnapshotInfo newest = latest;
        return newest == null ? RaftLog.INVALID_LOG_INDEX : newest.getIndex();
    }

    /** Ratis asks several times for each entry, and its own storage would list the folder each time while there is no marker. */
    @Nullable
    SnapshotInfo latest() {
        return latest;
    }

    private SingleFileSnapshotInfo write(long term, long index) throws IOException {
        File file = storage.getSnapshotFile(term, index);
        Files.writeString(file.toPath(), term + " " + index + "\n");
        FileInfo info = new FileInfo(file.toPath(), MD5FileUtil.computeAndSaveMd5ForFile(file));
        Folders.sync(file.toPath());
        Folders.sync(file.getParentFile().toPath());
        return new SingleFileSnapshotInfo(info, term, index);
    }
}
