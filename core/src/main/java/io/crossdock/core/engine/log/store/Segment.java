package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.netty.buffer.ByteBuf;
import java.util.stream.LongStream;

/**
 * One file of a partition, as of some moment. The file may hold stale bytes past {@code sizeBytes}.
 *
 * @param maxTimestampMillis the latest of its records' own timestamps
 */
public record Segment(
        String fileName,
        long baseOffset,
        long nextOffset,
        long sizeBytes,
        long maxTimestampMillis,
        long createdMillis,
        long lastAppendMillis) {

    Segment with(RecordBatch batch, long nowMillis) {
        long grownBytes = sizeBytes + batch.sizeBytes();
        long latestMillis = Math.max(maxTimestampMillis, batch.maxTimestampMillis());
        return new Segment(
                fileName, baseOffset, batch.nextOffset(), grownBytes, latestMillis, createdMillis, nowMillis);
    }

    /** Whether its name is the key of an object. No local file's name has a slash. */
    public boolean isRemote() {
        return fileName.indexOf('/') >= 0;
    }

    public Segment named(String name) {
        return new Segment(
                name, baseOffset, nextOffset, sizeBytes, maxTimestampMillis, createdMillis, lastAppendMillis);
    }

    void write(ByteBuf out) {
        Binary.writeText(out, fileName);
        for (long field :
                new long[] {baseOffset, nextOffset, sizeBytes, maxTimestampMillis, createdMillis, lastAppendMillis}) {
            Binary.writeNumber(out, field);
        }
    }

    static Segment read(ByteBuf in) {
        String fileName = Binary.readText(in);
        long[] fields =
                LongStream.generate(() -> Binary.readNumber(in)).limit(6).toArray();
        return new Segment(fileName, fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]);
    }
}
