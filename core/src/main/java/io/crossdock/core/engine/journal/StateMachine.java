package io.crossdock.core.engine.journal;

import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.List;

/** Durable state. It changes only in {@link #apply}, which reads no clock, random source or setting. */
public interface StateMachine<R extends JournalRecord> {
    R decode(ByteBuf payload);

    void apply(R record, long position, int sizeBytes);

    /** Writes all but the {@link #tables}. It holds up the loop, so what can grow large belongs in one of those. */
    void save(ByteBuf out);

    /** The tables have been filled by now. */
    void restore(ByteBuf in);

    /** Always in the same order. */
    default List<StoredTable<?>> tables() {
        return List.of();
    }

    /** Opens the files that the state needs beside the journal, once they hold all that has been applied. */
    default Future<List<OpenFile>> openOwnFiles() {
        return Future.succeededFuture(List.of());
    }

    /** Called with {@link #save}. The checkpoint is written once this completes. */
    default Future<Void> syncOwnFiles() {
        return Future.succeededFuture();
    }

    /** Called with {@link #save}: tells which records are still needed. */
    default void reportLive(LiveRecords live) {}
}
