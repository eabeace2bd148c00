package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;

/** How many messages have left a queue without being consumed, since it was made. */
public record Counts(long expired, long dropped, long deadLettered) {
    public static final Counts NONE = new Counts(0, 0, 0);

    public Counts plus(long moreExpired, long moreDropped, long moreDeadLettered) {
        return new Counts(expired + moreExpired, dropped + moreDropped, deadLettered + moreDeadLettered);
    }

    void write(ByteBuf out) {
        Binary.writeNumber(out, expired);
        Binary.writeNumber(out, dropped);
        Binary.writeNumber(out, deadLettered);
    }

    static Counts read(ByteBuf in) {
        Counts counts = new Counts(Binary.readNumber(in), Binary.readNumber(in), Binary.readNumber(in));
        return counts.equals(NONE) ? NONE : counts;
    }
}
