package io.crossdock.core.journal;

import io.netty.buffer.ByteBuf;

/** An outcome that changes durable state. Its first byte names its type and version. */
public interface JournalRecord {
    void write(ByteBuf out);
}
