package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * What is stored of a partition's compaction. A tombstone's time counts from the end of the pass that removed the
 * records it deletes, so a reader who saw one of those has that long to reach it.
 */
public final class Cleaning {
    /** Before this offset no key occurs twice. */
    public long cleanOffset;

    /** Counts rewritten segments, to give each a name of its own. */
    public long generation;

    /** When each pass that met new tombstones ended, by the offset that it reached. */
    private final NavigableMap<Long, Long> tombstonePasses = new TreeMap<>();

    /** Tombstones before this offset have been kept long enough. Zero if there are none. */
    public long horizon(long nowMillis, long tombstoneMillis) {
        long horizon = 0;
        for (Map.Entry<Long, Long> pass : tombstonePasses.entrySet()) {
            if (nowMillis - pass.getValue() < tombstoneMillis) {
                break;
            }
            horizon = pass.getKey();
        }
        return horizon;
    }

    void apply(LogChange.Cleaned pass) {
        cleanOffset = pass.cleanOffset();
        forgetThrough(pass.horizon());
        if (pass.metTombstones()) {
            tombstonePasses.put(cleanOffset, pass.nowMillis());
        }
    }

    void forgetThrough(long offset) {
        tombstonePasses.headMap(offset, true).clear();
    }

    void write(ByteBuf out) {
        Binary.writeNumber(out, cleanOffset);
        Binary.writeNumber(out, generation);
        Binary.writeAll(
                out,
                tombstonePasses.entrySet(),
                pass -> out.writeLong(pass.getKey()).writeLong(pass.getValue()));
    }

    void read(ByteBuf in) {
        cleanOffset = Binary.readNumber(in);
        generation = Binary.readNumber(in);
        Binary.repeat(in, () -> tombstonePasses.put(in.readLong(), in.readLong()));
    }
}
