package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;

/** The journal record, of type 41, that forgets a deleted namespace's retained messages and stored state. */
record NamespaceDropped(long namespace) implements JournalRecord {
    static NamespaceDropped read(ByteBuf in) {
        return new NamespaceDropped(Binary.readNumber(in.skipBytes(1)));
    }

    @Override
    public void write(ByteBuf out) {
        Binary.writeNumber(out.writeByte(41), namespace);
    }
}
