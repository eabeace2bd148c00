package io.crossdock.core.broker.net;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Loop;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.engine.memory.Allowance;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.netty.channel.Channel;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What all connections share. Any loop may use it. */
final class Transport {
    private static final int HEAP_BYTES_PER_PRE_LOGIN = 40 << 10;
    private static final int FREE_PRE_LOGIN_BYTES = 8 << 10;

    final MemoryBudget memory;
    final ReadSizes readSizes;
    final Handshakes handshakes = new Handshakes();
    final int preLoginBytes;
    final long loginTimeoutMillis;
    /** Every connection that has a handler and has not closed. */
    final Set<NettyConnection> open = ConcurrentHashMap.newKeySet();

    /** Why clients are sent away, or null while they are taken. */
    volatile @Nullable String draining;

    /** Set before the ports open. */
    volatile Disconnects disconnects = new Disconnects();

    volatile int node;

    private final Map<Loop, AtomicInteger> counts = new ConcurrentHashMap<>();
    /** The channels that have not logged in, oldest first. */
    private final Set<Channel> awaitingLogin = new LinkedHashSet<>();

    private final long maxAwaitingLogin;

    Transport(Settings settings, MemoryBudget memory) {
        long preLoginLimit = settings.get(BrokerSettings.PRE_LOGIN_CONNECTIONS);
        this.memory = memory;
        readSizes = new ReadSizes(memory.input);
        preLoginBytes = BrokerSettings.limits(settings).preLoginBytes();
        loginTimeoutMillis = settings.get(BrokerSettings.LOGIN_TIMEOUT).toMillis();
        maxAwaitingLogin =
                preLoginLimit > 0 ? preLoginLimit : Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_PRE_LOGIN;
    }

    Allowance newPreLoginShare() {
        return new Allowance(memory.strangers, FREE_PRE_LOGIN_BYTES);
    }

    /** Counted from when its loop is chosen, so that a burst of connections spreads. */
    void opening(Loop loop, Channel channel) {
        AtomicInteger count = count(loop);
        count.incrementAndGet();
        channel.closeFuture().addListener(closed -> count.decrementAndGet());
    }

    /** At the limit the oldest is dropped, so that silent connections cannot keep others out. */
    void awaitLogin(Channel channel) {
        Channel oldest = null;
        synchronized (awaitingLogin) {
            awaitingLogin.add(channel);
            if (awaitingLogin.size() > maxAwaitingLogin) {
                oldest = awaitingLogin.iterator().next();
                awaitingLogin.remove(oldest);
            }
        }
        if (oldest != null) {
            Gate.drop(oldest, CloseReason.LIMIT, "it was the oldest of limits.preLoginConnections");
        }
    }

    void endWait(Channel channel) {
        synchronized (awaitingLogin) {
            awaitingLogin.remove(channel);
        }
    }

    int connectionsOn(Loop loop) {
        return count(loop).get();
    }

    private AtomicInteger count(Loop loop) {
        return counts.computeIfAbsent(loop, unused -> new AtomicInteger());
    }
}
