package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.table.TablePage;
import io.crossdock.core.engine.table.TablePage.Location;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The files that hold the pages of a state's tables, each page behind its CRC-32C. A checkpoint writes only the pages
 * that have changed, into new files, and begins with an index of where all of them are. The pages of a file that is less
 * than half in use are written again, so the files take at most twice the size of the tables. It blocks.
 */
public final class PageFiles {
    /** Begins a checkpoint that has an index. One without begins with its stamp, and so with zero. */
    private static final byte INDEXED = 1;

    private static final int FILE_BYTES = 2 << 20;

    private final JournalFolder folder;

    PageFiles(JournalFolder folder) {
        this.folder = folder;
    }

    /** Reads the index at the start of a checkpoint, if it has one, and fills the tables. */
    void restore(ByteBuf checkpoint, List<StoredTable<?>> tables) throws IOException {
        if (checkpoint.getByte(checkpoint.readerIndex()) != INDEXED) {
            return;
        }
        ByteBuf index = checkpoint.readSlice(checkpoint.skipBytes(1).readInt());
        for (int table = 0; index.isReadable(); table++) {
            for (int left = Binary.readInt(index); left > 0; left--) {
                Location at = new Location(Binary.readNumber(index), Binary.readInt(index), Binary.readInt(index));
                tables.get(table).restore(read(at), at);
            }
            tables.get(table).whenRestored().run();
        }
    }

    private ByteBuf read(Location at) throws IOException {
        String path = folder.file(at.file(), JournalFolder.PAGES);
        try (DiskFile file = folder.disk().open(path)) {
            ByteBuf bytes = file.read(at.offset(), at.sizeBytes());
            if (bytes.readableBytes() < at.sizeBytes()
                    || bytes.readInt() != Binary.checksum(bytes, Integer.BYTES, bytes.readableBytes())) {
                throw new Corruption(path, at.offset(), "it fails its checksum");
            }
            return bytes;
        } catch (NoSuchFileException missing) {
            throw new Corruption(path, 0, "it is missing");
        }
    }

    /** Stores the pages that are not stored yet. */
    Written write(List<StoredTable.Frozen<?>> tables) throws IOException {
        Written written = new Written(tables);
        try {
            for (StoredTable.Frozen<?> table : tables) {
                written.add(table);
            }
            written.flush();
        } catch (IOException e) {
            // On a full disk, each further attempt would otherwise have less room.
            for (long file = written.firstFile; file < written.file; file++) {
                folder.disk().delete(folder.file(file, JournalFolder.PAGES));
            }
            throw e;
        }
        return written;
    }

    /** The pages of one checkpoint. */
    final class Written {
        long sizeBytes;

        private final NavigableMap<Long, Long> earlierFiles = folder.list(JournalFolder.PAGES);
        private final Set<Long> keptFiles = new HashSet<>();
        private final IdentityHashMap<TablePage<?>, Location> moved = new IdentityHashMap<>();
        private final ByteBuf index = Unpooled.buffer();
        private final ByteBuf pending = Unpooled.buffer();
        private final long firstFile = earlierFiles.isEmpty() ? 1 : earlierFiles.lastKey() + 1;
        private long file = firstFile;

        private Written(List<StoredTable.Frozen<?>> tables) throws IOException {
            Map<Long, Long> usedBytes = new HashMap<>();
            tables.stream()
                    .flatMap(table -> table.pages().stream())
                    .flatMap(page -> Stream.ofNullable(page.storedAt))
                    .forEach(at -> usedBytes.merge(at.file(), (long) at.sizeBytes(), Long::sum));
            earlierFiles.forEach((number, fileBytes) -> {
                if (2 * usedBytes.getOrDefault(number, 0L) >= Math.max(1, fileBytes)) {
                    keptFiles.add(number);
                }
            });
        }

        private <R> void add(StoredTable.Frozen<R> table) throws IOException {
            Binary.writeNumber(index, table.pages().size());
            for (TablePage<R> page : table.pages()) {
                Location at = page.storedAt;
                if (at == null || !keptFiles.contains(at.file())) {
                    int start = pending.writerIndex();
                    table.write(page, pending.writeInt(0));
                    at = new Location(file, start, pending.writerIndex() - start);
                    pending.setInt(
                            start, Binary.checksum(pending, start + Integer.BYTES, at.sizeBytes() - Integer.BYTES));
                    moved.put(page, at);
                }
                Binary.writeNumber(index, at.file());
                Binary.writeNumber(index, at.offset());
                Binary.writeNumber(index, at.sizeBytes());
                if (pending.writerIndex() >= FILE_BYTES) {
                    flush();
                }
            }
        }

        private void flush() throws IOException {
            if (pending.isReadable()) {
                sizeBytes += pending.readableBytes();
                folder.disk().replace(folder.path(), JournalFolder.name(file++, JournalFolder.PAGES), pending);
                pending.clear();
            }
        }

        /** The checkpoint: the index, and then the rest of the state. */
        ByteBuf before(ByteBuf state) {
            ByteBuf head = Unpooled.buffer().writeByte(INDEXED).writeInt(index.readableBytes());
            return index.isReadable() ? Unpooled.wrappedBuffer(head, index, state) : state;
        }

        /** Call it once the checkpoint is stored. */
        void commit() throws IOException {
            moved.forEach((page, at) -> page.storedAt = at);
            for (long number : earlierFiles.keySet()) {
                if (!keptFiles.contains(number)) {
                    folder.disk().delete(folder.file(number, JournalFolder.PAGES));
                }
            }
        }
    }
}
