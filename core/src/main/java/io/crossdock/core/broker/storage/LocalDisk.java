package io.crossdock.core.broker.storage;

import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.disk.SyncFailure;
import io.crossdock.core.engine.disk.SyncTimes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A folder of the file system. */
public final class LocalDisk implements Disk {
    /** The JDK keeps a direct buffer per thread, as large as the largest transfer. */
    private static final int MAX_TRANSFER_BYTES = 1 << 20;

    private static final boolean WINDOWS = System.getProperty("os.name", "").startsWith("Windows");

    private final Path root;
    private final SyncTimes syncs = new SyncTimes();
    private final java.nio.file.FileStore store;

    public LocalDisk(Path root) throws IOException {
        this.root = root;
        this.store = Files.getFileStore(root);
    }

    @Override
    public DiskFile open(String path) throws IOException {
        return new Open(
                syncs, path, FileChannel.open(root.resolve(path), StandardOpenOption.READ, StandardOpenOption.WRITE));
    }

    @Override
    public DiskFile openOrCreate(String path) throws IOException {
        var options = Set.of(StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.CREATE);
        return new Open(syncs, path, FileChannel.open(root.resolve(path), options, OwnerOnly.file(root)));
    }

    @Override
    public void createFolder(String folder) throws IOException {
        Path path = root.resolve(folder);
        if (!Files.isDirectory(path)) {
            Files.createDirectory(path, OwnerOnly.folder(path));
            syncFolder(folder + "/..");
        }
    }

    @Override
    public Map<String, Long> list(String folder) throws IOException {
        Map<String, Long> files = new TreeMap<>();
        try (var entries = Files.newDirectoryStream(root.resolve(folder), Files::isRegularFile)) {
            for (Path file : entries) {
                files.put(file.getFileName().toString(), Files.size(file));
            }
        }
        return files;
    }

    @Override
    public void rename(String from, String to) throws IOException {
        Files.move(root.resolve(from), root.resolve(to), StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void delete(String path) throws IOException {
        Files.deleteIfExists(root.resolve(path));
    }

    @Override
    public void syncFolder(String folder) throws IOException {
        if (WINDOWS) {
            return; // It cannot open a folder, and journals names by itself.
        }
        try (Open open = new Open(syncs, folder, FileChannel.open(root.resolve(folder), StandardOpenOption.READ))) {
            open.force(true);
        }
    }

    public SyncTimes syncs() {
        return syncs;
    }

    @Override
    public long freeBytes() throws IOException {
        return store.getUsableSpace();
    }

    @Override
    public long totalBytes() throws IOException {
        return store.getTotalSpace();
    }

    private record Open(SyncTimes syncs, String path, FileChannel channel) implements DiskFile {
        @Override
        public void write(long offset, ByteBuffer bytes) throws IOException {
            int length = bytes.remaining();
            for (int done = 0; done < length; ) {
                int step = Math.min(MAX_TRANSFER_BYTES, length - done);
                done += channel.write(bytes.slice(bytes.position() + done, step), offset + done);
            }
        }

        @Override
        public ByteBuf read(long offset, int length) throws IOException {
            byte[] bytes = new byte[length];
            int done = 0;
            while (done < length) {
                int step = Math.min(MAX_TRANSFER_BYTES, length - done);
                int read = channel.read(ByteBuffer.wrap(bytes, done, step), offset + done);
                if (read < 0) {
                    break;
                }
                done += read;
            }
            return Unpooled.wrappedBuffer(bytes).writerIndex(done);
        }

        @Override
        public void sync() throws IOException {
            force(false);
        }

        void force(boolean withTimes) throws SyncFailure {
            try {
                long startNanos = System.nanoTime();
                channel.force(withTimes);
                syncs.add(System.nanoTime() - startNanos);
            } catch (IOException e) {
                throw new SyncFailure(path, e);
            }
        }

        @Override
        public long size() throws IOException {
            return channel.size();
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }
}
