package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** The message ids that a queue has taken within its duplicate window, oldest first. */
public final class RecentIds {
    private static final int MAX_IDS = 1_000_000;

    private final Map<String, Long> untilMillis = new LinkedHashMap<>();

    public boolean contains(String id, long nowMillis) {
        return untilMillis.getOrDefault(id, 0L) > nowMillis;
    }

    int size() {
        return untilMillis.size();
    }

    /** Whether the next id would take the place of an old one. */
    public boolean hasExpired(long nowMillis) {
        return !untilMillis.isEmpty() && untilMillis.values().iterator().next() <= nowMillis;
    }

    void add(String id, long until, long nowMillis) {
        untilMillis.remove(id);
        untilMillis.put(id, until);
        Iterator<Long> oldest = untilMillis.values().iterator();
        while (oldest.hasNext() && (oldest.next() <= nowMillis || untilMillis.size() > MAX_IDS)) {
            oldest.remove();
        }
    }

    void write(ByteBuf out) {
        Binary.writeAll(out, untilMillis.entrySet(), entry -> {
            Binary.writeText(out, entry.getKey());
            Binary.writeNumber(out, entry.getValue());
        });
    }

    void read(ByteBuf in) {
        Binary.repeat(in, () -> untilMillis.put(Binary.readText(in), Binary.readNumber(in)));
    }
}
