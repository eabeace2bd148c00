package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;

/** A record that another shard has encoded. It is stored as it came, so its message is never decoded here. */
record Verbatim(byte[] bytes, JournalRecord decoded) implements JournalRecord {
    @Override
    public void write(ByteBuf out) {
        out.writeBytes(bytes);
    }
}
