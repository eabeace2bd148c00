package io.crossdock.core.engine.journal;

import io.netty.buffer.ByteBuf;

/** An outcome that changes durable state. Its first byte names its type and version. */
public interface JournalRecord {
    void write(ByteBuf out);

    /** How many messages it adds, by which a standby's lag is told. */
    default int messages() {
        return 0;
    }

    /** Such a record must be on this node's disk before it is applied, or a power cut could leave files missing. */
    default boolean deletesFiles() {
        return false;
    }
}
