package io.crossdock.core.broker.storage;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.List;

/**
 * The journals of a node or of a whole cluster, as a standby reads them. They are numbered: first the definitions, and then
 * each shard. A position that a list lacks is the journal's start. Every method blocks.
 */
public interface Journals {
    /**
     * Where each journal ended at one moment, as a crash of all of them would have left them. Whatever caused a record in the
     * cut is in it too, and so is all that was acknowledged before it was asked for.
     *
     * @param messages how many the standby lacks
     */
    record Cut(List<Long> positions, long messages) {}

    /** Positions mean the same only within one history. A restore, a recovery and a promotion each begin a new one. */
    String history();

    /** Keeps the journals from these positions on, for a minute. */
    void keep(List<Long> positions) throws IOException;

    /** Takes the standby's positions, and keeps the journals from there. */
    Cut cut(List<Long> positions) throws IOException;

    /** As {@link io.crossdock.core.engine.journal.Journal#readBatches}, within a cut. */
    ByteBuf read(int journal, long fromPosition, long toPosition) throws IOException;

    /** Whether every node has stopped serving, since another site has been promoted. */
    boolean hasStoodDown() throws IOException;

    static long at(List<Long> positions, int journal) {
        return journal < positions.size() ? positions.get(journal) : 0;
    }
}
