package io.crossdock.cluster.standby;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;

/**
 * Who a primary is.
 *
 * @param salt of its data folder, which its standbys and its backups share with it, and no other broker
 * @param history see {@link Journals#history}
 */
record Identity(long salt, String history, long term) {
    void write(ByteBuf out) {
        Binary.writeText(out.writeLong(salt).writeLong(term), history);
    }

    static Identity read(ByteBuf in) {
        long salt = in.readLong();
        long term = in.readLong();
        return new Identity(salt, Binary.readText(in), term);
    }
}
