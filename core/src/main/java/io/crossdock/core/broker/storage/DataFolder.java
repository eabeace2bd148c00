package io.crossdock.core.broker.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.core.engine.disk.Disk;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.IOException;
import java.io.StringReader;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** A locked data folder, and what its {@code format} file says. */
public final class DataFolder implements Closeable {
    public static final int FORMAT_VERSION = 2;

    /** The file that makes the folder a cluster node's. */
    public static final String MEMBERSHIP = "membership";

    /** The file that makes the folder a standby's. */
    public static final String STANDBY = "standby";

    /** The file with a single node's {@link Journals#history}. */
    public static final String HISTORY = "history";

    private static final Pattern SHARD = Pattern.compile("shard-(\\d{1,3})");
    private static final String DAMAGED = "its file 'format' is damaged; take that file from a backup";

    /**
     * Fixed when the folder is made.
     *
     * @param shards those that it began with. The definitions tell of any that were added.
     * @param salt enters each frame's checksum, so that bytes from a client can never pass for a frame
     */
    public record Format(int shards, long salt) {}

    private final FileChannel lock;
    private final Disk disk;
    private final Path root;
    private volatile Format format;

    private DataFolder(Path root, FileChannel lock, Disk disk, Format format) {
        this.root = root;
        this.lock = lock;
        this.disk = disk;
        this.format = format;
    }

    /** Opens or makes the folder. The message of an exception is fit for the operator. */
    public static DataFolder open(Path root, int shardsIfNew) throws IOException {
        FileChannel lock = lock(root);
        try {
            Disk disk = new LocalDisk(root);
            if (!Files.exists(root.resolve("format"))) {
                if (Files.exists(root.resolve("definitions"))) {
                    throw new IOException("it holds data, but its file 'format' is missing");
                }
                write(disk, new Format(shardsIfNew, new SecureRandom().nextLong()));
            }
            String text = new String(Files.readAllBytes(root.resolve("format")), UTF_8);
            Format format = parse(text);
            if (!text.equals(print(FORMAT_VERSION, format))) {
                // An earlier release could not read what is stored from now on, so it must refuse the folder first.
                write(disk, format);
            }
            return new DataFolder(root, lock, disk, format);
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    private static void write(Disk disk, Format format) throws IOException {
        disk.replace(".", "format", Unpooled.copiedBuffer(print(FORMAT_VERSION, format), UTF_8));
    }

    /**
     * The file has a checksum. With a wrong salt every frame would pass for a torn write, and with too few shards some
     * would go unread.
     */
    private static String print(int version, Format format) {
        String fields = "version=%s\nshards=%s\nsalt=%s\n".formatted(version, format.shards(), format.salt());
        CRC32C crc = new CRC32C();
        crc.update(fields.getBytes(UTF_8));
        return fields + "checksum=" + Long.toHexString(crc.getValue()) + "\n";
    }

    /** Takes a cluster's format, so that files can be copied between its nodes. Only while it holds no data. */
    public void adopt(Format theirs) throws IOException {
        write(disk, theirs);
        format = theirs;
    }

    public Path root() {
        return root;
    }

    private static FileChannel lock(Path root) throws IOException {
        FileChannel channel;
        try {
            Files.createDirectories(root);
            OwnerOnly.close(root);
            var options = Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            channel = FileChannel.open(root.resolve("lock"), options, OwnerOnly.file(root));
        } catch (IOException e) {
            throw new IOException("it is not a writable folder (" + e + ")", e);
        }
        try {
            if (channel.tryLock() != null) {
                return channel;
            }
        } catch (OverlappingFileLockException heldByThisProcess) {
            throw new IOException("it is locked by another broker in this process", heldByThisProcess);
        }
        channel.close();
        throw new IOException("it is locked by another broker");
    }

    private static Format parse(String text) throws IOException {
        try {
            Properties values = new Properties();
            values.load(new StringReader(text));
            int version = Integer.parseInt(values.getProperty("version", ""));
            if (version > FORMAT_VERSION) {
                throw new IOException("it has format version " + version + ", which is newer than this broker's "
                        + FORMAT_VERSION + "; upgrade the broker");
            }
            Format format = new Format(
                    Integer.parseInt(values.getProperty("shards", "")), Long.parseLong(values.getProperty("salt", "")));
            if (!print(version, format).equals(text)) {
                throw new IOException(DAMAGED);
            }
            return format;
        } catch (IllegalArgumentException e) {
            throw new IOException(DAMAGED, e);
        }
    }

    public Disk disk() {
        return disk;
    }

    /** One more than the highest shard that may have files here. It blocks. */
    public int storedShards() throws IOException {
        try (Stream<Path> all = Files.list(root)) {
            return all.map(path -> SHARD.matcher(String.valueOf(path.getFileName())))
                    .filter(Matcher::matches)
                    .mapToInt(name -> Integer.parseInt(name.group(1)) + 1)
                    .reduce(format.shards(), Math::max);
        }
    }

    public Format format() {
        return format;
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
