package io.crossdock.core.sim;

import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.disk.SyncFailure;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;

/**
 * A disk in memory that forgets what was not synced. At a power cut each unsynced write is kept, lost or torn, and each
 * folder keeps some prefix of its unsynced changes of name. It can also fill up, fail a sync, and lose power mid-call.
 */
public final class SimulatedDisk implements Disk {
    /** Unwinds whatever was running when the power went. */
    public static final class PowerCut extends Error {
        private static final long serialVersionUID = 1;

        PowerCut() {
            super(null, null, false, false);
        }
    }

    private record Write(int offset, byte[] bytes) {}

    /** Its arrays are never changed, so disks share them. */
    private static final class Inode {
        byte[] visible;
        byte[] durable;
        final List<Write> unsynced = new ArrayList<>();

        /** After a failed sync, the cache shows writes that the disk will never get. */
        boolean diverged;

        Inode(byte[] synced) {
            visible = synced;
            durable = synced;
        }

        Inode afterPowerCut(Random random) {
            byte[] bytes = durable;
            for (Write write : unsynced) {
                int length = write.bytes().length;
                int kept = switch (random.nextInt(4)) {
                    case 0 -> 0;
                    case 1 -> random.nextInt(length + 1);
                    default -> length;
                };
                bytes = kept == 0 ? bytes : patched(bytes, write.offset(), Arrays.copyOf(write.bytes(), kept));
            }
            return new Inode(bytes);
        }

        void sync() {
            if (diverged) {
                unsynced.forEach(write -> durable = patched(durable, write.offset(), write.bytes()));
            } else {
                durable = visible;
            }
            unsynced.clear();
        }
    }

    private final NavigableMap<String, Inode> names = new TreeMap<>();

    /** For each folder, its listing at the last sync and after each change since. */
    private final Map<String, List<Map<String, Inode>>> listings = new TreeMap<>();

    public long capacityBytes = 1L << 40;
    public int callsUntilPowerCut = -1;
    public int syncsUntilFailure = -1;
    public long bytesRead;

    /** What the machine would find after losing power now. */
    public SimulatedDisk afterPowerCut(Random random) {
        SimulatedDisk next = new SimulatedDisk();
        next.capacityBytes = capacityBytes;
        listings.forEach((folder, history) -> {
            Map<String, Inode> listing = new TreeMap<>();
            history.get(random.nextInt(history.size()))
                    .forEach((path, inode) -> listing.put(path, inode.afterPowerCut(random)));
            next.names.putAll(listing);
            next.listings.put(folder, new ArrayList<>(List.of(listing)));
        });
        return next;
    }

    public byte[] bytes(String path) {
        return names.get(path).visible.clone();
    }

    /** Sets a file as if it had been synced. */
    public void put(String path, byte[] bytes) {
        names.put(path, new Inode(bytes));
        listings.put(folderOf(path), new ArrayList<>(List.of(listing(folderOf(path)))));
    }

    public List<String> paths() {
        return List.copyOf(names.keySet());
    }

    public long usedBytes() {
        long used = 0;
        for (Inode inode : names.values()) {
            used += inode.visible.length;
        }
        return used;
    }

    private static byte[] patched(byte[] file, int offset, byte[] bytes) {
        byte[] result = Arrays.copyOf(file, Math.max(file.length, offset + bytes.length));
        System.arraycopy(bytes, 0, result, offset, bytes.length);
        return result;
    }

    private static String folderOf(String path) {
        return path.contains("/") ? path.substring(0, path.lastIndexOf('/')) : ".";
    }

    private Map<String, Inode> listing(String folder) {
        Map<String, Inode> listing =
                new TreeMap<>(folder.equals(".") ? names : names.subMap(folder + "/", folder + "0"));
        int nameStart = folder.equals(".") ? 0 : folder.length() + 1;
        listing.keySet().removeIf(path -> path.indexOf('/', nameStart) >= 0);
        return listing;
    }

    private void namesChanged(String path) {
        listings.computeIfAbsent(folderOf(path), folder -> new ArrayList<>(List.of(Map.of())))
                .add(listing(folderOf(path)));
    }

    private void call() {
        if (callsUntilPowerCut == 0 || --callsUntilPowerCut == 0) {
            throw new PowerCut();
        }
    }

    @Override
    public DiskFile open(String path) throws IOException {
        Inode inode = names.get(path);
        if (inode == null) {
            throw new NoSuchFileException(path);
        }
        return new Open(path, inode);
    }

    @Override
    public DiskFile openOrCreate(String path) throws IOException {
        call();
        if (names.putIfAbsent(path, new Inode(new byte[0])) == null) {
            namesChanged(path);
        }
        return open(path);
    }

    @Override
    public void createFolder(String folder) {}

    @Override
    public Map<String, Long> list(String folder) {
        Map<String, Long> sizes = new TreeMap<>();
        listing(folder)
                .forEach((path, inode) ->
                        sizes.put(path.substring(path.lastIndexOf('/') + 1), (long) inode.visible.length));
        return sizes;
    }

    @Override
    public void rename(String from, String to) throws IOException {
        call();
        if (!names.containsKey(from)) {
            throw new NoSuchFileException(from);
        }
        names.put(to, names.remove(from));
        namesChanged(to);
    }

    @Override
    public void delete(String path) {
        call();
        if (names.remove(path) != null) {
            namesChanged(path);
        }
    }

    @Override
    public void syncFolder(String folder) {
        call();
        listings.put(folder, new ArrayList<>(List.of(listing(folder))));
    }

    @Override
    public long freeBytes() {
        return Math.max(0, capacityBytes - usedBytes());
    }

    @Override
    public long totalBytes() {
        return capacityBytes;
    }

    private final class Open implements DiskFile {
        private final String path;
        private final Inode inode;

        Open(String path, Inode inode) {
            this.path = path;
            this.inode = inode;
        }

        @Override
        public void write(long offset, ByteBuffer bytes) throws IOException {
            call();
            byte[] fitting = new byte
                    [(int) Math.max(0, Math.min(bytes.remaining(), inode.visible.length + freeBytes() - offset))];
            bytes.duplicate().get(fitting);
            if (fitting.length > 0) {
                inode.visible = patched(inode.visible, (int) offset, fitting);
                inode.unsynced.add(new Write((int) offset, fitting));
            }
            if (fitting.length < bytes.remaining()) {
                throw new IOException("No space left on device");
            }
        }

        @Override
        public ByteBuf read(long offset, int length) {
            int from = (int) Math.min(offset, inode.visible.length);
            int to = (int) Math.min(offset + length, inode.visible.length);
            bytesRead += to - from;
            return Unpooled.copiedBuffer(inode.visible, from, to - from);
        }

        @Override
        public void sync() throws IOException {
            call();
            if (syncsUntilFailure > 0 && --syncsUntilFailure == 0) {
                // As on Linux, the pages are marked clean: no later sync will write them.
                inode.unsynced.clear();
                inode.diverged = true;
                throw new SyncFailure(path, new IOException("Input/output error"));
            }
            inode.sync();
        }

        @Override
        public long size() {
            return inode.visible.length;
        }

        @Override
        public void close() {}
    }
}
