package io.crossdock.core.engine.log.remote;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.disk.ObjectStore;
import io.crossdock.core.engine.log.store.BatchReader;
import io.crossdock.core.engine.log.store.Partition;
import io.crossdock.core.engine.log.store.Segment;
import io.crossdock.core.engine.log.store.SegmentFiles;
import io.crossdock.core.engine.log.store.SegmentIndex;
import io.crossdock.core.engine.log.store.SegmentObject;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads a shard's segments, wherever they are. A read from the object store sees only the cache, and fails with {@link
 * NotLoaded} rather than wait, so that a slow store holds up no thread, no reserved memory and no other partition of a
 * fetch. Owned by the shard's loop.
 */
public record SegmentReads(Loop loop, SegmentFiles files, RemoteStorage remote) {
    private static final int PREFETCHED_PARTS = 4;

    /** Starts at the place that {@code start} picks from the index. */
    public <T> Future<T> read(
            Partition partition,
            Segment segment,
            Function<SegmentIndex, BatchReader.Place> start,
            SegmentFiles.Reading<T> reading) {
        if (!segment.isRemote()) {
            return files.read(segment, start, reading);
        }
        Segment next = segment.nextOffset() < partition.localStart() ? partition.segmentOf(segment.nextOffset()) : null;
        long nowMillis = loop.steadyMillis();
        return Calls.offLoop(loop, remote.threads.readers(), () -> {
                    Cached file = new Cached(remote.store(), remote.cache, segment, nowMillis);
                    BatchReader.Place place = start.apply(file.index().index());
                    file.prefetch(place.position(), PREFETCHED_PARTS, next);
                    return reading.read(
                            new BatchReader(file, remote.store().urlOf(segment.fileName()), segment, place));
                })
                // Retention may have deleted the object meanwhile. The reader's next attempt then finds the new start.
                .recover(failure ->
                        Future.failedFuture(segment.nextOffset() <= partition.startOffset ? new NotLoaded() : failure));
    }

    /** Completes when a reader that got {@link NotLoaded} should ask again. */
    public Future<Void> pause() {
        return Calls.after(loop, NotLoaded.RETRY_MILLIS);
    }

    /** One object, as far as the cache has it. */
    private record Cached(ObjectStore store, BlockCache cache, Segment segment, long nowMillis) implements DiskFile {
        SegmentObject index() throws IOException {
            return (SegmentObject) cache.get(key(-1), SegmentObject.maxBytes(segment), nowMillis, this::loadIndex);
        }

        private Object loadIndex() throws IOException {
            return SegmentObject.load(store, segment);
        }

        private BlockCache.Key key(long position) {
            return new BlockCache.Key(segment.fileName(), position);
        }

        private int partLength(long start) {
            return (int) Math.min(cache.partBytes, segment.sizeBytes() - start);
        }

        void prefetch(long position, int parts, @Nullable Segment next) {
            if (!(cache.prefetch(key(-1), SegmentObject.maxBytes(segment), nowMillis, this::loadIndex)
                    instanceof SegmentObject index)) {
                return;
            }
            int left = parts;
            for (long at = position - position % cache.partBytes;
                    left > 0 && at < segment.sizeBytes();
                    at += cache.partBytes, left--) {
                long start = at;
                cache.prefetch(
                        key(start),
                        partLength(start),
                        nowMillis,
                        () -> index.read(store, segment, start, partLength(start)));
            }
            if (left > 0 && next != null) {
                new Cached(store, cache, next, nowMillis).prefetch(0, left, null);
            }
        }

        @Override
        public ByteBuf read(long offset, int length) throws IOException {
            SegmentObject index = index();
            if (length > 4L * cache.partBytes) {
                // A batch this large might never be in the cache whole. Its reader has reserved the memory, and waits
                // for it.
                long start = offset - offset % SegmentObject.BLOCK_BYTES;
                long end = Math.min(
                        segment.sizeBytes(),
                        (offset + length + SegmentObject.BLOCK_BYTES - 1) & -SegmentObject.BLOCK_BYTES);
                return Unpooled.wrappedBuffer(
                        index.read(store, segment, start, (int) (end - start)), (int) (offset - start), length);
            }
            byte[] bytes = new byte[length];
            for (int done = 0; done < length; ) {
                int within = (int) ((offset + done) % cache.partBytes);
                long start = offset + done - within;
                byte[] part = (byte[]) cache.get(
                        key(start),
                        partLength(start),
                        nowMillis,
                        () -> index.read(store, segment, start, partLength(start)));
                int count = Math.min(length - done, part.length - within);
                System.arraycopy(part, within, bytes, done, count);
                done += count;
            }
            return Unpooled.wrappedBuffer(bytes);
        }

        @Override
        public void write(long offset, ByteBuffer bytes) {
            throw new UnsupportedOperationException("an object never changes");
        }

        @Override
        public void sync() {}

        @Override
        public long size() {
            return segment.sizeBytes();
        }

        @Override
        public void close() {}
    }
}
