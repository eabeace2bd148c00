package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** The state at a position: a CRC-32C of the rest (4 bytes), the position (8), the state. */
record CheckpointFile(long position, ByteBuf state) {
    static @Nullable CheckpointFile read(JournalFolder folder) throws IOException {
        String path = folder.path() + "/" + JournalFolder.CHECKPOINT;
        try (DiskFile file = folder.disk().open(path)) {
            ByteBuf bytes = file.read(0, Math.toIntExact(file.size()));
            if (bytes.readableBytes() < 12 || bytes.readInt() != Binary.checksum(bytes, 4, bytes.readableBytes())) {
                throw new Corruption(path, 0, "it fails its checksum");
            }
            return new CheckpointFile(bytes.readLong(), bytes);
        } catch (NoSuchFileException none) {
            return null;
        }
    }

    void write(JournalFolder folder) throws IOException {
        ByteBuf bytes = Unpooled.buffer(12 + state.readableBytes());
        bytes.writeInt(0).writeLong(position).writeBytes(state.slice());
        bytes.setInt(0, Binary.checksum(bytes, 4, bytes.readableBytes() - 4));
        folder.disk().replace(folder.path(), JournalFolder.CHECKPOINT, bytes);
    }
}
