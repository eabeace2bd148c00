package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.LiveRecords;
import io.crossdock.core.engine.journal.OpenFile;
import io.crossdock.core.engine.journal.StateMachine;
import io.crossdock.core.engine.journal.StoredTable;
import io.crossdock.core.engine.log.store.LogChange;
import io.crossdock.core.engine.log.store.LogStates;
import io.crossdock.core.engine.log.store.SegmentFiles;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.QueueStates;
import io.crossdock.core.engine.replication.ClientSessions;
import io.crossdock.core.engine.replication.SessionChange;
import io.crossdock.core.engine.resident.ResidentChange;
import io.crossdock.core.engine.resident.Residents;
import io.crossdock.core.engine.retained.RetainedChange;
import io.crossdock.core.engine.retained.RetainedMessages;
import io.crossdock.core.engine.state.StateChanged;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.transaction.participant.PreparedTransactions;
import io.crossdock.core.engine.transaction.participant.TransactionChange;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** All that a shard stores. Live traffic and recovery change it through the same {@link #apply}. */
final class ShardState implements StateMachine<JournalRecord> {
    private static final int STEP_BYTES = 16 << 10;

    final QueueStates queues;
    final LogStates logs;
    final RetainedMessages retained = new RetainedMessages();
    final Residents residents = new Residents();
    final StoredState stored = new StoredState();
    final PreparedTransactions prepared = new PreparedTransactions();
    final ClientSessions sessions = new ClientSessions();
    private final MemoryBudget memory;
    private final SegmentFiles files;

    private long reportedSteps;

    ShardState(int regionBits, SegmentFiles files, MemoryBudget memory) {
        this.memory = memory;
        this.queues = new QueueStates(regionBits, residents::totalsOfQueue);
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
            case 32, 33, 39, 40 -> RetainedChange.read(payload);
            case 34 -> StateChanged.read(payload);
            case 90, 91 -> LogChange.read(payload);
            case 35, 36 -> TransactionChange.read(payload);
            case 37, 38 -> SessionChange.read(payload);
            case 41 -> NamespaceDropped.read(payload);
            case 50, 51, 52 -> ResidentChange.read(payload);
            default -> throw new IllegalArgumentException("unknown shard record " + (byte) type);
        };
    }

    @Override
    public void apply(JournalRecord record, long position, int sizeBytes) {
        if (record instanceof Verbatim verbatim) {
            apply(verbatim.decoded(), position, sizeBytes);
        } else if (record instanceof QueueChange change) {
            queues.apply(change, position, sizeBytes);
            if (change instanceof QueueChange.Dropped dropped) {
                reportSize(residents.remove(dropped.queueId()));
            }
        } else if (record instanceof ResidentChange change) {
            if (change instanceof ResidentChange.Released released) {
                // Only a resident queue may be packed.
                queues.get(released.queueId());
            }
            reportSize(residents.apply(change));
            if (change instanceof ResidentChange.Defined defined) {
                queues.pack(defined.queue().id());
            }
        } else if (record instanceof LogChange change) {
            logs.apply(change);
        } else if (record instanceof RetainedChange change) {
            retained.apply(change, position, sizeBytes);
            reportSize(change.namespace());
        } else if (record instanceof StateChanged changed) {
            stored.apply(changed.change());
            reportSize(StoredState.namespaceOf(changed.change().group()));
        } else if (record instanceof NamespaceDropped dropped) {
            retained.drop(dropped.namespace());
            stored.drop(dropped.namespace());
            residents.drop(dropped.namespace(), queues::drop);
            reportSize(dropped.namespace());
            memory.forget(dropped.namespace());
        } else if (record instanceof TransactionChange change) {
            prepared.apply(change);
        } else if (record instanceof SessionChange change) {
            sessions.apply(change);
        }
        reportSize();
    }

    /** The indexes of all queues count for the node, and not for a namespace. */
    void reportSize() {
        long steps = (queues.heapBytes() + heapBytes(0) + prepared.heapBytes()) / STEP_BYTES;
        if (steps != reportedSteps) {
            reportedSteps = steps;
            memory.definitions.setStored(this, steps * STEP_BYTES);
        }
    }

    private void reportSize(long namespace) {
        if (namespace != 0) {
            memory.definitionsOf(namespace).setStored(List.of(this, namespace), heapBytes(namespace));
        }
    }

    private long heapBytes(long namespace) {
        return retained.heapBytes(namespace) + stored.heapBytes(namespace) + residents.heapBytes(namespace);
    }

    /** Those beside {@code default} for which it holds retained messages, stored state or resident queues. */
    Set<Long> namespaces() {
        Set<Long> all = new TreeSet<>(retained.namespaces());
        all.addAll(stored.namespaces());
        all.addAll(residents.namespaces());
        all.remove(0L);
        return all;
    }

    void releaseMemory() {
        memory.definitions.setStored(this, 0);
        namespaces().forEach(namespace -> memory.definitionsOf(namespace).setStored(List.of(this, namespace), 0));
    }

    @Override
    public void save(ByteBuf out) {
        queues.write(out);
        logs.write(out);
        // The first release listed the retained topics here.
        Binary.writeNumber(out, 0);
        stored.write(out);
        sessions.write(out);
        prepared.write(out);
        residents.write(out);
        queues.writeFigures(out);
        queues.writeSpreading(out);
    }

    @Override
    public void restore(ByteBuf in) {
        queues.read(in);
        logs.read(in);
        retained.read(in);
        stored.read(in);
        sessions.read(in);
        prepared.read(in);
        // A checkpoint of the first release ends here.
        if (in.isReadable()) {
            residents.read(in);
            queues.readFigures(in);
            queues.readSpreading(in);
        }

        namespaces().forEach(this::reportSize);
        reportSize();
    }

    @Override
    public List<StoredTable<?>> tables() {
        return List.of(retained.table(), stored.table(), residents.profileTable(), residents.table(), queues.table());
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
