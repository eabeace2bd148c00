package io.crossdock.core.engine.retained;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.LiveRecords;
import io.netty.buffer.ByteBuf;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A shard's retained messages, by the id of their namespace. */
public final class RetainedByNamespace {
    private static final RetainedMessages NONE = new RetainedMessages();

    private final RetainedMessages ofDefault = new RetainedMessages();
    private final Map<Long, RetainedMessages> others = new TreeMap<>();

    /** Only that of {@code default} may be changed. */
    public RetainedMessages of(long namespace) {
        return namespace == 0 ? ofDefault : others.getOrDefault(namespace, NONE);
    }

    private RetainedMessages changeable(long namespace) {
        return namespace == 0 ? ofDefault : others.computeIfAbsent(namespace, unused -> new RetainedMessages());
    }

    /** Those beside {@code default} that have had any. */
    public Set<Long> namespaces() {
        return Collections.unmodifiableSet(others.keySet());
    }

    public void apply(RetainedChange change, long position, int sizeBytes) {
        changeable(change.namespace()).apply(change, position, sizeBytes);
    }

    public void drop(long namespace) {
        others.remove(namespace);
    }

    /** All namespaces together look at about as many topics as one would by itself. */
    List<RetainedChange> someExpired(long nowMillis) {
        int maxScanned = Math.max(16, RetainedMessages.MAX_SCANNED / (1 + others.size()));
        List<RetainedChange> expired = ofDefault.someExpired(0, nowMillis, maxScanned);
        others.forEach((namespace, each) -> expired.addAll(each.someExpired(namespace, nowMillis, maxScanned)));
        return expired;
    }

    public void reportLive(LiveRecords live) {
        ofDefault.reportLive(live);
        others.values().forEach(each -> each.reportLive(live));
    }

    public void writeOthers(ByteBuf out) {
        Binary.writeAll(out, others.entrySet(), each -> {
            Binary.writeNumber(out, each.getKey());
            each.getValue().write(out);
        });
    }

    public void readOthers(ByteBuf in) {
        Binary.repeat(in, () -> changeable(Binary.readNumber(in)).read(in));
    }
}
