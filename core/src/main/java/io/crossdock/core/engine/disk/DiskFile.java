package io.crossdock.core.engine.disk;

import io.netty.buffer.ByteBuf;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** An open file. */
public interface DiskFile extends Closeable {
    /** Writes all of it, or throws. */
    void write(long offset, ByteBuffer bytes) throws IOException;

    /** Returns fewer bytes only at the end of the file. */
    ByteBuf read(long offset, int length) throws IOException;

    /** Throws {@link SyncFailure}. */
    void sync() throws IOException;

    long size() throws IOException;

    default void writeZeros(long offset, long length) throws IOException {
        ByteBuffer zeros = ByteBuffer.allocate((int) Math.min(length, 256 << 10));
        for (long done = 0; done < length; done += zeros.capacity()) {
            write(offset + done, zeros.clear().limit((int) Math.min(zeros.capacity(), length - done)));
        }
    }
}
