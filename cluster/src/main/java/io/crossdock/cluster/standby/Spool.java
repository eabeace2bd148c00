package io.crossdock.cluster.standby;

import io.crossdock.cluster.ratis.Folders;
import io.crossdock.core.broker.storage.OwnerOnly;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.disk.Corruption;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The shipments of one cut, on the standby's disk. A cut is applied only once it is here whole, and stays until every replica
 * has synced it. So a crash or a lost primary leaves the copy at one cut or the next, never between them. Its methods block.
 */
record Spool(Path root) {
    static final String FILE = "standby.spool";

    /** Gives shipments, each behind its journal's number. */
    @FunctionalInterface
    interface Source {
        /** Null after the last. */
        @Nullable
        ByteBuf next() throws IOException;
    }

    /** Takes one journal's shipment. */
    @FunctionalInterface
    interface Sink {
        void accept(int journal, ByteBuf shipment) throws IOException;
    }

    /** Each shipment is stored behind its length and its CRC-32C, and a length of zero follows the last. */
    void fill(ByteBuf first, Source rest) throws IOException {
        Path draft = root.resolve(FILE + ".draft");
        try (FileChannel file = FileChannel.open(
                draft,
                Set.of(StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.WRITE),
                OwnerOnly.file(root))) {
            DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
            for (ByteBuf next = first; next != null; next = rest.next()) {
                out.writeInt(next.readableBytes());
                out.writeInt(Binary.checksum(next, 0, next.readableBytes()));
                next.readBytes(out, next.readableBytes());
            }
            out.writeInt(0);
            out.flush();
            file.force(true);
        } catch (IOException e) {
            Files.deleteIfExists(draft);
            throw e;
        }
        Files.move(draft, root.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
        Folders.sync(root);
    }

    boolean isFull() {
        return Files.exists(root.resolve(FILE));
    }

    void read(Sink sink) throws IOException {
        try (DataInputStream in =
                new DataInputStream(new BufferedInputStream(Files.newInputStream(root.resolve(FILE))))) {
            for (int length = in.readInt(); length != 0; length = in.readInt()) {
                int checksum = in.readInt();
                ByteBuf bytes = Unpooled.wrappedBuffer(in.readNBytes(Math.max(0, length)));
                if (bytes.readableBytes() != length || Binary.checksum(bytes, 0, length) != checksum) {
                    throw new Corruption(FILE, 0, "it fails its checksum");
                }
                sink.accept(bytes.readInt(), bytes);
            }
        }
    }

    void clear() throws IOException {
        Files.deleteIfExists(root.resolve(FILE));
        Folders.sync(root);
    }
}
