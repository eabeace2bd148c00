package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.LiveRecords;
import io.crossdock.core.engine.journal.OpenFile;
import io.crossdock.core.engine.journal.StateMachine;
import io.crossdock.core.engine.log.store.LogChange;
import io.crossdock.core.engine.log.store.LogStates;
import io.crossdock.core.engine.log.store.SegmentFiles;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.QueueStates;
import io.crossdock.core.engine.replication.ClientSessions;
import io.crossdock.core.engine.replication.SessionChange;
import io.crossdock.core.engine.retained.RetainedChange;
import io.crossdock.core.engine.retained.RetainedMessages;
import io.crossdock.core.engine.state.StateChanged;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.transaction.participant.PreparedTransactions;
import io.crossdock.core.engine.transaction.participant.TransactionChange;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.LongConsumer;

/** All that a shard stores. Live traffic and recovery change it through the same {@link #apply}. */
final class ShardState implements StateMachine<JournalRecord> {
    private static final int STEP_BYTES = 16 << 10;

    final QueueStates queues;
    final LogStates logs;
    final RetainedMessages retained = new RetainedMessages();
    final StoredState stored = new StoredState();
    final PreparedTransactions prepared = new PreparedTransactions();
    final ClientSessions sessions = new ClientSessions();
    /** Is told roughly how much of the heap the state takes, whenever that has changed by a step. */
    LongConsumer onResize = heapBytes -> {};

    private final SegmentFiles files;

    private long reportedSteps;

    ShardState(int regionBits, SegmentFiles files) {
        this.queues = new QueueStates(regionBits);
        this.logs = new LogStates(files);
        this.files = files;
    }

    /** Leaves the buffer at the record's message, if it holds one. */
    @Override
    public JournalRecord decode(ByteBuf payload) {
        int type = payload.getUnsignedByte(payload.readerIndex());
        if (type <= QueueChange.LAST_TYPE) {
            return QueueChange.read(payload);
        }
        if (type <= LogChange.LAST_TYPE) {
            return LogChange.read(payload);
        }
        return switch (type) {
            case 32, 33 -> RetainedChange.read(payload);
            case 34 -> StateChanged.read(payload);
            case 35, 36 -> TransactionChange.read(payload);
            case 37, 38 -> SessionChange.read(payload);
            default -> throw new IllegalArgumentException("unknown shard record " + (byte) type);
        };
    }

    @Override
    public void apply(JournalRecord record, long position, int sizeBytes) {
        if (record instanceof QueueChange change) {
            queues.apply(change, position, sizeBytes);
        } else if (record instanceof LogChange change) {
            logs.apply(change);
        } else if (record instanceof RetainedChange change) {
            retained.apply(change, position, sizeBytes);
        } else if (record instanceof StateChanged changed) {
            stored.apply(changed.change());
        } else if (record instanceof TransactionChange change) {
            prepared.apply(change);
        } else if (record instanceof SessionChange change) {
            sessions.apply(change);
        }
        reportSize();
    }

    private void reportSize() {
        long steps =
                (queues.heapBytes() + retained.heapBytes() + stored.heapBytes() + prepared.heapBytes()) / STEP_BYTES;
        if (steps != reportedSteps) {
            reportedSteps = steps;
            onResize.accept(steps * STEP_BYTES);
        }
    }

    @Override
    public void save(ByteBuf out) {
        queues.write(out);
        logs.write(out);
        retained.write(out);
        stored.write(out);
        sessions.write(out);
        prepared.write(out);
    }

    @Override
    public void restore(ByteBuf in) {
        queues.read(in);
        logs.read(in);
        retained.read(in);
        stored.read(in);
        sessions.read(in);
        prepared.read(in);
        reportSize();
    }

    @Override
    public Future<List<OpenFile>> openOwnFiles() {
        return logs.openFiles();
    }

    @Override
    public Future<Void> syncOwnFiles() {
        return files.sync();
    }

    @Override
    public void reportLive(LiveRecords live) {
        queues.reportLive(live);
        retained.reportLive(live);
    }
}
