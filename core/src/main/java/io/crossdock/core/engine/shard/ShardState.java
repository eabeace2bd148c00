package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.LiveRecords;
import io.crossdock.core.engine.journal.OpenFile;
import io.crossdock.core.engine.journal.StateMachine;
import io.crossdock.core.engine.log.LogChange;
import io.crossdock.core.engine.log.LogStates;
import io.crossdock.core.engine.log.SegmentFiles;
import io.crossdock.core.engine.queue.QueueChange;
import io.crossdock.core.engine.queue.QueueStates;
import io.crossdock.core.engine.replication.ClientSessions;
import io.crossdock.core.engine.retained.RetainedMessages;
import io.crossdock.core.engine.state.StoredState;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/** All that a shard stores. Live traffic and recovery change it through the same {@link #apply}. */
final class ShardState implements StateMachine<JournalRecord> {
    private static final int STEP_BYTES = 16 << 10;

    final QueueStates queues;
    final LogStates logs;
    final RetainedMessages retained = new RetainedMessages();
    final StoredState stored = new StoredState();
    final Map<String, byte[]> prepared = new LinkedHashMap<>();
    final ClientSessions callers = new ClientSessions();
    /** Hears roughly how much of the heap the state takes, whenever that has changed by a step. */
    LongConsumer onResize = heapBytes -> {};

    private final SegmentFiles files;
    private long preparedBytes;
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
        return type <= LogChange.LAST_TYPE ? LogChange.read(payload) : ShardChange.read(payload);
    }

    @Override
    public void apply(JournalRecord record, long position, int sizeBytes) {
        if (record instanceof QueueChange change) {
            queues.apply(change, position, sizeBytes);
        } else if (record instanceof LogChange change) {
            logs.apply(change);
        } else if (record instanceof ShardChange.Retained set) {
            retained.put(set.topic(), new Extent(position, sizeBytes), set.expiresAtMillis());
        } else if (record instanceof ShardChange.RetainedCleared cleared) {
            retained.clear(cleared.topic(), cleared.upToPosition());
        } else if (record instanceof ShardChange.StateChanged changed) {
            stored.apply(changed.change());
        } else if (record instanceof ShardChange.Prepared branch) {
            prepare(branch.transaction(), branch.ops());
        } else if (record instanceof ShardChange.Resolved resolved) {
            byte[] ops = prepared.remove(resolved.transaction());
            preparedBytes -= ops == null ? 0 : ops.length;
        } else if (record instanceof ShardChange.Called called) {
            callers.apply(called);
        } else if (record instanceof ShardChange.Retired retired) {
            callers.retire(retired.liveIncarnations());
        }
        reportSize();
    }

    private void prepare(String transaction, byte[] ops) {
        byte[] old = prepared.put(transaction, ops);
        preparedBytes += ops.length - (old == null ? 0 : old.length);
    }

    private void reportSize() {
        long steps = (queues.heapBytes() + retained.heapBytes() + stored.heapBytes() + preparedBytes) / STEP_BYTES;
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
        callers.write(out);
        Binary.writeAll(out, prepared.entrySet(), branch -> {
            Binary.writeText(out, branch.getKey());
            Binary.writeBytes(out, branch.getValue());
        });
    }

    @Override
    public void restore(ByteBuf in) {
        queues.read(in);
        logs.read(in);
        retained.read(in);
        stored.read(in);
        callers.read(in);
        Binary.repeat(in, () -> prepare(Binary.readText(in), Binary.readBytes(in)));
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
