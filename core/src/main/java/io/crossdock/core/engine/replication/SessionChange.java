package io.crossdock.core.engine.replication;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;
import java.util.List;

/** The journal records of {@link ClientSessions}, which have the types 37 and 38. Only a cluster writes them. */
public sealed interface SessionChange extends JournalRecord {
    static SessionChange read(ByteBuf in) {
        return in.readByte() == 37
                ? new Called(Binary.readNumber(in), Binary.readList(in, () -> ClientSessions.Progress.read(in)))
                : new Retired(LiveIncarnations.read(in));
    }

    /** Ends a batch in a cluster. It says whose commands the batch holds, and which definitions it relies on. */
    record Called(long catalogVersion, List<ClientSessions.Progress> progress) implements SessionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(37), catalogVersion);
            Binary.writeAll(out, progress, one -> one.write(out));
        }
    }

    /** No command of a retired incarnation comes after this. */
    record Retired(LiveIncarnations liveIncarnations) implements SessionChange {
        @Override
        public void write(ByteBuf out) {
            liveIncarnations.write(out.writeByte(38));
        }
    }
}
