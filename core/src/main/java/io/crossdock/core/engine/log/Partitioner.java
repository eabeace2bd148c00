package io.crossdock.core.engine.log;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** Picks a partition as Kafka's Java client does, so that a key lands in the same one whichever protocol sends it. */
public final class Partitioner {
    private static final int SEED = 0x9747b28c;
    private static final int MIX = 0x5bd1e995;

    private Partitioner() {}

    /** A message without a key goes by its topic, and one without either goes where {@code turn} says. */
    public static int partition(Message message, int partitions, int turn) {
        if (partitions == 1) {
            return 0;
        }
        if (message.partition() >= 0 && message.address() instanceof Address.Log) {
            return message.partition() % partitions;
        }
        byte[] key = message.key();
        if (key == null && message.address() instanceof Topic topic) {
            key = topic.utf8();
        }
        return ((key == null ? turn : murmur2(key)) & Integer.MAX_VALUE) % partitions;
    }

    static int murmur2(byte[] key) {
        ByteBuf in = Unpooled.wrappedBuffer(key);
        int hash = SEED ^ key.length;
        while (in.readableBytes() >= Integer.BYTES) {
            int word = in.readIntLE() * MIX;
            hash = hash * MIX ^ (word ^ word >>> 24) * MIX;
        }
        if (in.isReadable()) {
            for (int shift = 0; in.isReadable(); shift += Byte.SIZE) {
                hash ^= in.readUnsignedByte() << shift;
            }
            hash *= MIX;
        }
        hash = (hash ^ hash >>> 13) * MIX;
        return hash ^ hash >>> 15;
    }
}
