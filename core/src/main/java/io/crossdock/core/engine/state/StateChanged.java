package io.crossdock.core.engine.state;

import io.crossdock.api.StateChange;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;

/** The journal record that changes stored state, which has the type 34. */
public record StateChanged(StateChange change) implements JournalRecord {
    @Override
    public void write(ByteBuf out) {
        write(out.writeByte(34), change);
    }

    public static void write(ByteBuf out, StateChange change) {
        Binary.writeText(out, change.group());
        Binary.writeText(out, change.key());
        Binary.writeBytes(out, change.value());
    }

    public static StateChanged read(ByteBuf in) {
        return new StateChanged(readChange(in.skipBytes(1)));
    }

    public static StateChange readChange(ByteBuf in) {
        return new StateChange(Binary.readText(in), Binary.readOptionalText(in), Binary.readOptionalBytes(in));
    }
}
