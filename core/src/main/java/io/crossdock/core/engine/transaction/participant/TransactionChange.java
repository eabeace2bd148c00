package io.crossdock.core.engine.transaction.participant;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;

/** The journal records of prepared transactions, which have the types 35 and 36. */
public sealed interface TransactionChange extends JournalRecord {
    static TransactionChange read(ByteBuf in) {
        return in.readByte() == 35
                ? new Prepared(Binary.readText(in), Binary.readBytes(in))
                : new Resolved(Binary.readText(in));
    }

    record Prepared(String transaction, byte[] ops) implements TransactionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(35), transaction);
            Binary.writeBytes(out, ops);
        }
    }

    /** If the transaction committed, its effects are in the same batch. */
    record Resolved(String transaction) implements TransactionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(36), transaction);
        }
    }
}
