package io.crossdock.core.broker.storage;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.journal.FrozenFiles;
import io.crossdock.core.engine.journal.OpenFile;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** A data folder as a ZIP file. Its last entry is {@code format}, without which a folder is not served. */
public final class Backup {
    public static final String FORMAT = "format";
    private static final Pattern ENTRY = Pattern.compile("(definitions|shard-\\d+(/logs)?)/\\w[\\w.-]*");
    private static final int CHUNK_BYTES = 256 << 10;
    /** Disk space is not reclaimed while files are frozen, so a reader that stalls this long is cut off. */
    private static final long STALL_SECONDS = 60;

    private Backup() {}

    /** The files of the definitions and of every shard as of one moment, wherever they lie. Reading and closing block. */
    public interface Snapshot extends Closeable {
        /** By path in a data folder. */
        Map<String, Long> sizes();

        /** Returns fewer bytes only if the file is cut short. */
        ByteBuf read(String path, long offset, int length) throws IOException;

        /** Writes a stretch of a file, or throws. */
        default void copy(String path, long offset, long sizeBytes, OutputStream out) throws IOException {
            for (long done = 0; done < sizeBytes; done += CHUNK_BYTES) {
                int length = (int) Math.min(CHUNK_BYTES, sizeBytes - done);
                ByteBuf bytes = read(path, offset + done, length);
                if (bytes.readableBytes() < length) {
                    throw new Corruption(path, offset + done, "it is cut short");
                }
                bytes.readBytes(out, length);
            }
        }
    }

    /** A snapshot of files on this node. Closing it closes them. */
    public static Snapshot snapshotOf(List<FrozenFiles> frozen) {
        Map<String, OpenFile> files = new LinkedHashMap<>();
        frozen.forEach(group -> group.files().forEach(file -> files.put(file.path(), file)));
        return new Snapshot() {
            @Override
            public Map<String, Long> sizes() {
                Map<String, Long> sizes = new LinkedHashMap<>();
                files.forEach((path, file) -> sizes.put(path, file.sizeBytes()));
                return sizes;
            }

            @Override
            public ByteBuf read(String path, long offset, int length) throws IOException {
                return requireNonNull(files.get(path), path).file().read(offset, length);
            }

            @Override
            public void close() throws IOException {
                for (FrozenFiles group : frozen) {
                    group.close();
                }
            }
        };
    }

    /** Copies on a thread of its own, as fast as the stream takes it, and closes the snapshot. */
    public static Future<Void> stream(Loop loop, DataFolder folder, Snapshot snapshot, WriteStream<Buffer> out) {
        return drain(loop, snapshot, () -> {
                    write(folder, snapshot, new BufferedOutputStream(new Sink(loop, out), CHUNK_BYTES));
                    return true;
                })
                .mapEmpty();
    }

    /** Runs the copy on a thread of its own, and closes the snapshot. */
    public static <T> Future<T> drain(Loop loop, Snapshot snapshot, Callable<T> copy) {
        Executor ownThread = task -> {
            Thread thread = new Thread(task, "crossdock-backup");
            thread.setDaemon(true);
            thread.start();
        };
        return Calls.offLoop(loop, ownThread, () -> {
            try (snapshot) {
                return copy.call();
            } catch (IOException e) {
                throw Refusal.unavailable("the backup failed: " + e.getMessage());
            }
        });
    }

    private static void write(DataFolder folder, Snapshot snapshot, OutputStream out) throws IOException {
        ZipOutputStream zip = new ZipOutputStream(out);
        zip.setLevel(Deflater.BEST_SPEED);
        for (Map.Entry<String, Long> file : snapshot.sizes().entrySet()) {
            zip.putNextEntry(new ZipEntry(file.getKey()));
            snapshot.copy(file.getKey(), 0, file.getValue(), zip);
        }
        zip.putNextEntry(new ZipEntry(FORMAT));
        Files.copy(folder.root().resolve(FORMAT), zip);
        // The stream is closed only on success, so that a failed backup is no valid ZIP file.
        zip.close();
    }

    /** Reads all of it, and throws unless it is a whole backup. Returns the bytes of its data. */
    public static long verify(Path file) throws IOException {
        long sizeBytes = 0;
        try (ZipFile zip = open(file)) {
            for (ZipEntry entry : entries(zip)) {
                sizeBytes += copy(zip, entry, OutputStream.nullOutputStream());
            }
        }
        return sizeBytes;
    }

    /** Only into a folder that is missing or empty. The message of an exception is fit for the operator. */
    public static long restore(Path file, Path root) throws IOException {
        long sizeBytes = verify(file);
        try (ZipFile zip = open(file)) {
            unpack(
                    entries(zip).stream().map(ZipEntry::getName).toList(),
                    root,
                    (path, out) -> copy(zip, zip.getEntry(path), out));
        }
        return sizeBytes;
    }

    /** Writes the content of one file of a backup. */
    @FunctionalInterface
    public interface Contents {
        void copy(String path, OutputStream out) throws IOException;
    }

    /** Whether a backup may hold a file of this path. */
    public static boolean isPath(String path) {
        return path.equals(FORMAT) || ENTRY.matcher(path).matches();
    }

    /** Writes and syncs files in a folder that is missing or empty. The last must be {@code format}. */
    public static void unpack(List<String> paths, Path root, Contents contents) throws IOException {
        if (!paths.stream().allMatch(Backup::isPath) || paths.indexOf(FORMAT) != paths.size() - 1) {
            throw new IOException("the list of files is not that of a backup");
        }
        Files.createDirectories(root);
        try (Stream<Path> present = Files.list(root)) {
            if (present.anyMatch(path -> !path.endsWith("lost+found"))) {
                throw new IOException(root + " is not empty; restore into a new folder");
            }
        }
        OwnerOnly.close(root);
        Disk disk = new LocalDisk(root);
        Set<String> folders = new TreeSet<>(List.of(".", CatalogReplica.FOLDER));
        disk.createFolder(CatalogReplica.FOLDER);
        for (String path : paths) {
            Path target = root.resolve(path);
            Files.createDirectories(requireNonNull(target.getParent()), OwnerOnly.folder(root));
            if (path.equals(FORMAT)) {
                for (String folder : folders) {
                    disk.syncFolder(folder);
                }
            } else {
                folders.add(path.substring(0, path.indexOf('/')));
                folders.add(path.substring(0, path.lastIndexOf('/')));
            }
            var options = Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
            try (FileChannel channel = FileChannel.open(target, options, OwnerOnly.file(root))) {
                contents.copy(path, java.nio.channels.Channels.newOutputStream(channel));
                channel.force(true);
            }
        }
        disk.syncFolder(".");
    }

    private static ZipFile open(Path file) throws IOException {
        try {
            return new ZipFile(file.toFile());
        } catch (ZipException e) {
            throw new IOException(file + " is not a whole backup: " + e.getMessage(), e);
        } catch (NoSuchFileException e) {
            throw new IOException("there is no file " + file, e);
        }
    }

    private static List<? extends ZipEntry> entries(ZipFile zip) throws IOException {
        List<? extends ZipEntry> all = zip.stream()
                .sorted(Comparator.comparing(entry -> entry.getName().equals(FORMAT)))
                .toList();
        if (zip.getEntry(FORMAT) == null
                || all.stream()
                        .limit(all.size() - 1L)
                        .anyMatch(entry -> !ENTRY.matcher(entry.getName()).matches())) {
            throw new IOException(zip.getName() + " is not a backup of Crossdock's");
        }
        return all;
    }

    private static long copy(ZipFile zip, ZipEntry entry, OutputStream out) throws IOException {
        try (CheckedInputStream in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
            long sizeBytes = in.transferTo(out);
            if (in.getChecksum().getValue() != entry.getCrc()) {
                throw new ZipException("it fails its checksum");
            }
            return sizeBytes;
        } catch (ZipException | java.io.EOFException e) {
            throw new IOException(zip.getName() + " is damaged in " + entry.getName() + ": " + e.getMessage(), e);
        }
    }

    /** Waits for each write to reach the socket. */
    private static final class Sink extends OutputStream {
        private final Loop loop;
        private final WriteStream<Buffer> out;

        Sink(Loop loop, WriteStream<Buffer> out) {
            this.loop = loop;
            this.out = out;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            Buffer chunk = Buffer.buffer(length).appendBytes(bytes, offset, length);
            CompletableFuture<Boolean> taken = new CompletableFuture<>();
            loop.execute(() -> Future.succeededFuture()
                    .compose(start -> out.write(chunk))
                    .onComplete(written -> taken.complete(written.succeeded())));
            if (!taken.completeOnTimeout(false, STALL_SECONDS, TimeUnit.SECONDS).join()) {
                throw new IOException("the client stopped reading");
            }
        }
    }
}
