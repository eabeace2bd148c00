package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.LiveRecords;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;

/** How many live bytes a page has in each region of the journal. Regions are added in order. */
final class RegionBytes {
    private long[] regions = new long[1];
    private long[] bytes = new long[1];
    private int count;

    void add(long region, long sizeBytes) {
        int index = Arrays.binarySearch(regions, 0, count, region);
        if (index < 0) {
            if (count == regions.length) {
                regions = Arrays.copyOf(regions, count * 2);
                bytes = Arrays.copyOf(bytes, count * 2);
            }
            index = count++;
            regions[index] = region;
        }
        bytes[index] += sizeBytes;
    }

    void report(LiveRecords live, LiveRecords.Source source) {
        for (int i = 0; i < count; i++) {
            if (bytes[i] > 0) {
                live.add(regions[i], bytes[i], source);
            }
        }
    }

    void write(ByteBuf out) {
        Binary.writeNumber(out, count);
        for (int i = 0; i < count; i++) {
            Binary.writeNumber(out, regions[i]);
            Binary.writeNumber(out, bytes[i]);
        }
    }

    void read(ByteBuf in) {
        Binary.repeat(in, () -> add(Binary.readNumber(in), Binary.readNumber(in)));
    }
}
