package io.crossdock.cluster.discovery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hazelcast.core.HazelcastInstance;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.server.NodeResources;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs Hazelcast, through which nodes find each other, and share their counters and their use of the limits. The node
 * works without it. Any thread may use this class, and only {@link #start} and {@link #close} block.
 */
public final class Discovery implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Discovery.class);
    private static final String USAGE = "usage";
    private static final String COUNTERS = "counters";
    private static final long SHARE_MILLIS = 2_000;
    private static final long RETRY_MILLIS = 5_000;
    private static final int MAX_HINTS = 100;
    private static final int MAX_TOTALS = 1_000;

    private final NodeResources resources;
    private final Network network;
    private final List<Endpoint> listed;
    private final Runnable onChange;
    private final Bulletins bulletins = new Bulletins();

    /** Listening has a thread to spare, so that figures expire even if Hazelcast holds up a post. */
    private final ScheduledExecutorService threads =
            Executors.newScheduledThreadPool(3, Threads.named("cluster-hazelcast"));

    private volatile @Nullable HazelcastInstance hazelcast;
    private volatile @Nullable UsageExchange exchange;
    private volatile List<Endpoint> addresses = List.of();
    private volatile Map<String, Long> totals = Map.of();

    public Discovery(NodeResources resources, Network network, List<Endpoint> listed, Runnable onChange) {
        this.resources = resources;
        this.network = network;
        this.listed = listed;
        this.onChange = onChange;
    }

    /** The first cluster port of each node that Hazelcast sees. */
    public List<Endpoint> addresses() {
        return addresses;
    }

    public Map<String, Long> totals() {
        return totals;
    }

    /** Whether what that node uses counts against the limits here. */
    public boolean sharesLimitsWith(Endpoint node) {
        UsageExchange current = exchange;
        return node.equals(network.self().address())
                || (current != null && current.fresh().contains(node));
    }

    /** Opens Hazelcast's port, which is two above the given one, and joins in the background. */
    public void start(int firstPort) {
        try {
            network.openForHazelcast(firstPort);
            threads.execute(this::join);
        } catch (IOException e) {
            LOG.warn(
                    "Cannot listen for Hazelcast on port {}, so limits count on this node alone: {}",
                    firstPort + 2,
                    e.getMessage());
        }
    }

    private void join() {
        // Hazelcast logs before it reads its configuration.
        System.getProperties().putIfAbsent("hazelcast.logging.type", "slf4j");
        try {
            HazelcastInstance started = HazelcastNode.start(network, listed, bulletins);
            hazelcast = started;
            share(started);
        } catch (IOException | RuntimeException e) {
            stopHazelcast();
            if (!threads.isShutdown()) {
                LOG.warn("Hazelcast did not start, so limits count on this node alone until it does: {}", e.toString());
                Threads.pause(RETRY_MILLIS);
                threads.execute(this::join);
            }
        }
    }

    /** It throws if this has been closed meanwhile. */
    private void share(HazelcastInstance instance) {
        UsageExchange usage = new UsageExchange(
                bytes -> bulletins.post(instance, USAGE, bytes),
                bulletins.on(USAGE),
                network.self().address(),
                resources::usage,
                Threads::nowMillis);
        exchange = usage;
        repeat(UsageExchange.TICK_MILLIS, usage::tell);
        repeat(UsageExchange.TICK_MILLIS, () -> usage.listen(look(instance)));
        repeat(SHARE_MILLIS, () -> shareCounters(instance));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task lets no exception out.
    private void repeat(long pauseMillis, Runnable task) {
        Runnable guarded = () -> {
            try {
                task.run();
            } catch (RuntimeException e) {
                LOG.debug("Cannot share through Hazelcast now: {}", e.toString());
            }
        };
        threads.scheduleWithFixedDelay(guarded, 0, pauseMillis, TimeUnit.MILLISECONDS);
    }

    private List<Endpoint> look(HazelcastInstance instance) {
        List<Endpoint> members = !instance.getLifecycleService().isRunning()
                ? List.of()
                : instance.getCluster().getMembers().stream()
                        .limit(MAX_HINTS)
                        .map(member -> HazelcastNode.endpointOf(member.getAddress()))
                        .toList();
        if (!members.equals(addresses)) {
            LOG.info("The members of Hazelcast are {}", members);
            addresses = members;
            onChange.run();
        }
        return members;
    }

    private void shareCounters(HazelcastInstance instance) {
        String own = resources.counters().entrySet().stream()
                .map(counter -> counter.getKey() + " " + counter.getValue())
                .collect(Collectors.joining("\n"));
        bulletins.post(instance, COUNTERS, own.getBytes(UTF_8));
        totals = addresses.stream()
                .map(member -> new String(bulletins.on(COUNTERS).getOrDefault(member, new byte[0]), UTF_8))
                .flatMap(String::lines)
                .filter(line -> line.matches("\\S{1,200} \\d{1,17}"))
                .limit(MAX_TOTALS * (long) MAX_HINTS)
                .map(line -> line.split(" ", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> Long.valueOf(pair[1]), Long::sum, TreeMap::new));
    }

    private void stopHazelcast() {
        Optional.ofNullable(hazelcast)
                .ifPresent(instance -> instance.getLifecycleService().terminate());
    }

    @Override
    public void close() {
        threads.shutdown();
        stopHazelcast();
    }
}
