package io.crossdock.core.engine.disk;

import java.util.HashMap;
import java.util.Map;

/** What one leader has charged to namespaces' quotas, which it gives back when it stops. Owned by the shard's loop. */
public final class DiskUse {
    private record Charge(DiskQuota quota, long sizeBytes) {}

    private final Map<Object, Charge> charges = new HashMap<>();
    private boolean closed;

    /** Sets what one thing, such as a partition, takes now. */
    public void set(Object thing, DiskQuota quota, long sizeBytes) {
        if (!closed) {
            Charge before = sizeBytes == 0 ? charges.remove(thing) : charges.put(thing, new Charge(quota, sizeBytes));
            quota.add(sizeBytes - (before == null ? 0 : before.sizeBytes()));
        }
    }

    public void release(Object thing) {
        Charge before = charges.get(thing);
        if (before != null) {
            set(thing, before.quota(), 0);
        }
    }

    public void close() {
        closed = true;
        charges.values().forEach(charge -> charge.quota().add(-charge.sizeBytes()));
        charges.clear();
    }
}
