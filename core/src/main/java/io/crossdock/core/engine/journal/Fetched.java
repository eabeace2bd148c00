package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.Corruption;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A record that was read with its header, or why it could not be. */
public record Fetched(@Nullable ByteBuf record, String problem) {
    static Fetched checked(ByteBuf record, int sizeBytes, String path, long offset) {
        return record.readableBytes() == sizeBytes && Records.isIntact(record)
                ? new Fetched(record, "")
                : new Fetched(
                        null, String.valueOf(new Corruption(path, offset, "a record fails its checksum").getMessage()));
    }

    static Fetched gone(Extent extent) {
        return new Fetched(null, "no journal file holds position " + extent.position());
    }

    public ByteBuf payload() throws IOException {
        if (record == null) {
            throw new IOException(problem);
        }
        return record.slice().skipBytes(Records.HEADER_BYTES);
    }
}
