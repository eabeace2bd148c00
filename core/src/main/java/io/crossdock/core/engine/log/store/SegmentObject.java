package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.disk.ObjectStore;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.NoSuchFileException;

/**
 * The index of a segment in the object store. The object is the segment's bytes, and then this: the object's key, the
 * sparse index, a CRC-32C of each block of the segment, and one of all that. So no damaged or misplaced object is ever read as
 * records.
 */
public record SegmentObject(SegmentIndex index, long[] checksums) {
    public static final int BLOCK_BYTES = 256 << 10;

    /** Checks every batch of a local file, and uploads it. It blocks. */
    public static void upload(ObjectStore store, String key, DiskFile file, String path, Segment segment)
            throws IOException {
        SegmentIndex index = new SegmentIndex();
        for (BatchReader batches = new BatchReader(file, path, segment, BatchReader.Place.START); batches.hasNext(); ) {
            index.add(batches.position(), batches.take(batches.peek()), true);
        }
        long[] checksums = new long[(int) ((segment.sizeBytes() + BLOCK_BYTES - 1) / BLOCK_BYTES)];
        for (int block = 0; block < checksums.length; block++) {
            long start = (long) block * BLOCK_BYTES;
            ByteBuf bytes = file.read(start, (int) Math.min(BLOCK_BYTES, segment.sizeBytes() - start));
            checksums[block] = Integer.toUnsignedLong(Binary.checksum(bytes, 0, bytes.readableBytes()));
        }
        byte[] trailer = Binary.encode(out -> {
            Binary.writeText(out, key);
            index.write(out);
            Binary.writeNumbers(out, checksums);
            out.writeInt(Binary.checksum(out, 0, out.writerIndex()));
        });
        store.put(
                key,
                segment.sizeBytes() + trailer.length,
                () -> new SequenceInputStream(
                        new FilePrefix(file, segment.sizeBytes()), new ByteArrayInputStream(trailer)));
    }

    /** More than the index of this segment takes, in the store or in memory. */
    public static int maxBytes(Segment segment) {
        return (int) (2_048 + segment.sizeBytes() / 512);
    }

    /** Reads the index of a segment whose name is its key. It blocks. */
    public static SegmentObject load(ObjectStore store, Segment segment) throws IOException {
        String key = segment.fileName();
        ByteBuf in = Unpooled.wrappedBuffer(get(store, key, segment.sizeBytes(), maxBytes(segment)));
        int length = in.readableBytes() - Integer.BYTES;
        if (length <= 0 || in.getInt(length) != Binary.checksum(in, 0, length) || !key.equals(Binary.readText(in))) {
            throw new Corruption(
                    store.urlOf(key), segment.sizeBytes(), "its index is cut short, altered or another object's");
        }
        return new SegmentObject(SegmentIndex.read(in), Binary.readNumbers(in));
    }

    /** Reads from the start of a block to the end of one, or of the segment. It blocks. */
    public byte[] read(ObjectStore store, Segment segment, long start, int length) throws IOException {
        byte[] bytes = get(store, segment.fileName(), start, length);
        for (int at = 0; at < length; at += BLOCK_BYTES) {
            int size = Math.min(BLOCK_BYTES, length - at);
            if (at + size > bytes.length
                    || Binary.checksum(Unpooled.wrappedBuffer(bytes), at, size)
                            != (int) checksums[(int) ((start + at) / BLOCK_BYTES)]) {
                throw new Corruption(
                        store.urlOf(segment.fileName()), start + at, "a block is cut short, or fails its checksum");
            }
        }
        return bytes;
    }

    private static byte[] get(ObjectStore store, String key, long offset, int length) throws IOException {
        try {
            return store.get(key, offset, length);
        } catch (NoSuchFileException missing) {
            throw new Corruption(store.urlOf(key), offset, "the object is missing");
        }
    }

    /** The start of a file, which stays open. */
    private static final class FilePrefix extends InputStream {
        private final DiskFile file;
        private final long sizeBytes;
        private long position;
        private ByteBuf ahead = Unpooled.EMPTY_BUFFER;

        FilePrefix(DiskFile file, long sizeBytes) {
            this.file = file;
            this.sizeBytes = sizeBytes;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (!ahead.isReadable()) {
                ahead = file.read(position, (int) Math.min(BLOCK_BYTES, sizeBytes - position));
                position += ahead.readableBytes();
            }
            if (!ahead.isReadable()) {
                return -1;
            }
            int count = Math.min(length, ahead.readableBytes());
            ahead.readBytes(into, offset, count);
            return count;
        }
    }
}
