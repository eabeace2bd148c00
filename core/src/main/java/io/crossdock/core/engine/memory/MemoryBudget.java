package io.crossdock.core.engine.memory;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.MemoryUse;
import io.vertx.core.Handler;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every byte that a node holds for its clients. It is split into pools that do not borrow from each other, so no kind of
 * work can wait for memory that only its own end would free: publishers that fill theirs never stop the consumers that
 * would make room for them. Any thread may use it.
 */
public final class MemoryBudget {
    /** What is known of one unacknowledged delivery, by its queue and by its adapter. */
    public static final int DELIVERY_BYTES = 512;

    private static final long LENDING_HEAP_BYTES = 768 << 20;

    public final FairPool input;
    public final FairPool output;
    /** What bridges and webhooks hold. Their peers may take minutes, for which no client should wait. */
    public final FairPool bridges;

    public final Pool transactions;
    public final Pool deliveries;
    /** The bytes that queues may send their consumers without asking first. */
    public final Pool windows;

    public final DefinitionPool definitions;
    /** What clients have sent before they log in. They are refused rather than made to wait, since anybody can be one. */
    public final Pool strangers;

    private final Map<Long, MemoryQuota> quotas = new ConcurrentHashMap<>();
    private final SharedBodies bodies;
    private final SharedBodies bridgeBodies;

    public MemoryBudget(Settings settings, Heap heap) {
        long stallMillis = settings.get(MemorySettings.STALL_TIMEOUT).toMillis();
        long messageBytes = heap.largestMessageBytes();
        long inputBytes = size(settings, MemorySettings.INPUT, heap.partForTraffic(16));
        long outputBytes = outputBytes(settings, heap);
        input = new FairPool("input", MemorySettings.INPUT, inputBytes, messageBytes, stallMillis);
        output = new FairPool("output", MemorySettings.OUTPUT, outputBytes, messageBytes, stallMillis);
        long bridgeBytes = size(settings, MemorySettings.BRIDGES, heap.partForTraffic(16));
        bridges = new FairPool("bridges", MemorySettings.BRIDGES, bridgeBytes, messageBytes, stallMillis);
        transactions = new Pool(
                "transactions",
                MemorySettings.TRANSACTIONS,
                size(settings, MemorySettings.TRANSACTIONS, heap.partForTraffic(8)));
        deliveries = new Pool(
                "deliveries",
                MemorySettings.DELIVERIES,
                size(settings, MemorySettings.DELIVERIES, heap.partForTraffic(16)));
        windows = new Pool("windows", MemorySettings.OUTPUT, outputBytes / 4);
        // A size that was given stays as it is, and a small heap has nothing to spare.
        boolean borrows = heap.sizeBytes() >= LENDING_HEAP_BYTES && settings.get(MemorySettings.DEFINITIONS) == 0;
        List<Pool> lenders = Stream.of(input, output, bridges, transactions, deliveries)
                .filter(pool -> borrows && settings.get(pool.setting()) == 0)
                .toList();
        definitions = new DefinitionPool(size(settings, MemorySettings.DEFINITIONS, heap.part(3)), lenders);
        strangers = new Pool("logins", MemorySettings.INPUT, inputBytes / 2);
        bodies = new SharedBodies(output);
        bridgeBodies = new SharedBodies(bridges);
    }

    public static long outputBytes(Settings settings, Heap heap) {
        return size(settings, MemorySettings.OUTPUT, heap.partForTraffic(8));
    }

    private static long size(Settings settings, Setting<Long> setting, long usualBytes) {
        return settings.get(setting) > 0 ? settings.get(setting) : usualBytes;
    }

    /** Null for the namespace {@code default}, whose id is zero, and which may use the whole budget. */
    public @Nullable MemoryQuota quotaOf(long namespace) {
        return namespace == 0 ? null : quotas.computeIfAbsent(namespace, unused -> new MemoryQuota(this));
    }

    public DefinitionPool definitionsOf(long namespace) {
        MemoryQuota quota = quotaOf(namespace);
        return quota == null ? definitions : quota.definitions;
    }

    /** For a namespace that has been deleted. What is still charged to its quota goes back to the node's pools all the same. */
    public void forget(long namespace) {
        quotas.remove(namespace);
    }

    /** The evictor disconnects the client, and runs on its loop. Close the account when the client has gone. */
    public ClientMemory open(Loop loop, String listener, Handler<Refusal> evictor) {
        return new ClientMemory(this, bodies, loop, listener, 0, evictor);
    }

    /** For a bridge or a webhook. It may stall this many times longer than a client before the evictor restarts it. */
    public ClientMemory openForJob(Loop loop, int stallTimeouts, Handler<Refusal> evictor) {
        return new ClientMemory(this, bridgeBodies, loop, "broker", stallTimeouts * bridges.stallMillis, evictor);
    }

    /** For the broker's own work. */
    public ClientMemory open(Loop loop) {
        return new ClientMemory(this, bodies, loop, "broker", 0, null);
    }

    /** What the clients of each listener hold, leaving out those with only a few KiB. A shared message counts for each. */
    public Map<String, Long> heldByListener() {
        return Stream.concat(input.holders.stream(), output.holders.stream())
                .collect(Collectors.groupingBy(
                        share -> share.account.listener, Collectors.summingLong(PoolShare::heldBytes)));
    }

    public List<MemoryUse> use(int node) {
        return Stream.of(input, output, transactions, deliveries, windows, bridges, definitions, strangers)
                .map(pool -> new MemoryUse(node, pool.name(), pool.usedBytes(), pool.limitBytes(), pool.waiting()))
                .toList();
    }
}
