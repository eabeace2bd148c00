package io.crossdock.core.engine.memory;

import static java.util.Objects.requireNonNull;

import java.util.IdentityHashMap;

/** Charges a pool once for each body that waits to be sent, however many clients hold it. Any thread may use it. */
final class SharedBodies {
    /** The message around a body, and its entry here. */
    private static final int OVERHEAD_BYTES = 256;

    private static final class Use {
        final long sizeBytes;
        int holders;

        Use(long sizeBytes) {
            this.sizeBytes = sizeBytes;
        }
    }

    final FairPool pool;
    private final IdentityHashMap<Object, Use> uses = new IdentityHashMap<>();

    SharedBodies(FairPool pool) {
        this.pool = pool;
    }

    synchronized void retain(Object body, long sizeBytes) {
        Use use = uses.computeIfAbsent(body, unused -> new Use(sizeBytes + OVERHEAD_BYTES));
        if (use.holders++ == 0) {
            pool.add(use.sizeBytes);
        }
    }

    synchronized void release(Object body) {
        Use use = requireNonNull(uses.get(body));
        if (--use.holders == 0) {
            uses.remove(body);
            pool.add(-use.sizeBytes);
        }
    }
}
