package io.crossdock.core.engine.memory;

import io.crossdock.api.Quantities;
import io.crossdock.api.Setting;
import io.crossdock.api.admin.NamespaceSettings;
import java.util.concurrent.atomic.AtomicLong;

/** One part of the budget: a count of bytes and its limit. Any thread may use it. */
public class Pool {
    private final String name;
    private final Setting<Long> setting;
    private volatile long limitBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    Pool(String name, Setting<Long> setting, long limitBytes) {
        this.name = name;
        this.setting = setting;
        this.limitBytes = limitBytes;
    }

    public final String name() {
        return name;
    }

    final Setting<Long> setting() {
        return setting;
    }

    public final long limitBytes() {
        return limitBytes;
    }

    /** A namespace's pools follow its quota, and the node's lend to its definitions. */
    void resize(long sizeBytes) {
        limitBytes = sizeBytes;
    }

    public final long usedBytes() {
        return usedBytes.get();
    }

    public final long freeBytes() {
        return limitBytes - usedBytes.get();
    }

    /** Charges memory whether or not it fits. A negative size gives it back. */
    public void add(long sizeBytes) {
        usedBytes.addAndGet(sizeBytes);
    }

    /** Returns false, and charges nothing, if that would pass the limit. */
    public final boolean tryAdd(long sizeBytes) {
        if (usedBytes.addAndGet(sizeBytes) > limitBytes && sizeBytes > 0) {
            usedBytes.addAndGet(-sizeBytes);
            return false;
        }
        return true;
    }

    /** How many requests wait for room. */
    public int waiting() {
        return 0;
    }

    /** The limit as an operator knows it, for the text of a refusal. */
    public final String limitName() {
        String key = setting.equals(NamespaceSettings.MAX_MEMORY)
                ? "the part of its namespace's " + setting.key() + " for " + name
                : setting.key();
        return key + " (" + Quantities.size(limitBytes) + ")";
    }
}
