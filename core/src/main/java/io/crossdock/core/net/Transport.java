package io.crossdock.core.net;

import io.crossdock.api.Loop;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What all connections share. Any loop changes it.
 *
 * @param open every connection that has not closed
 */
record Transport(
        int preLoginBytes, long loginTimeoutMillis, Set<NettyConnection> open, Map<Loop, AtomicInteger> counts) {
    Transport(int preLoginBytes, long loginTimeoutMillis) {
        this(preLoginBytes, loginTimeoutMillis, ConcurrentHashMap.newKeySet(), new ConcurrentHashMap<>());
    }

    /** Counted from when its loop is chosen, so that a burst of connections spreads. */
    void opening(Loop loop) {
        count(loop).incrementAndGet();
    }

    void closed(NettyConnection connection) {
        open.remove(connection);
        count(connection.loop()).decrementAndGet();
    }

    int connectionsOn(Loop loop) {
        return count(loop).get();
    }

    private AtomicInteger count(Loop loop) {
        return counts.computeIfAbsent(loop, unused -> new AtomicInteger());
    }
}
