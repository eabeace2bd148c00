package io.crossdock.cluster.discovery;

import com.hazelcast.cluster.MembershipEvent;
import com.hazelcast.cluster.MembershipListener;
import com.hazelcast.config.Config;
import com.hazelcast.config.JavaSerializationFilterConfig;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.ServerSocketEndpointConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.replicatedmap.ReplicatedMap;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.OwnAddress;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.server.NodeResources;
import java.io.Closeable;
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
 * Finds nodes and shares their counters through Hazelcast. Its open edition has no authentication, so an address from
 * it is only a hint, which the cluster's own transport then verifies. The node works without Hazelcast if that fails.
 * Any thread may use this class, and no method blocks.
 */
public final class Discovery implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Discovery.class);
    private static final int PORT_OFFSET = 2;
    private static final long SHARE_SECONDS = 2;
    private static final long CALL_TIMEOUT_MILLIS = 5_000;
    private static final int MAX_HINTS = 100;
    private static final int MAX_TOTALS = 1_000;

    private final NodeResources resources;
    private final OwnAddress own;
    private final List<Endpoint> listed;
    private final Runnable onChange;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(Threads.named("cluster-hazelcast"));
    private volatile @Nullable HazelcastInstance hazelcast;
    private volatile List<Endpoint> addresses = List.of();
    private volatile Map<String, Long> totals = Map.of();

    public Discovery(NodeResources resources, OwnAddress own, List<Endpoint> listed, Runnable onChange) {
        this.resources = resources;
        this.own = own;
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

    public void start() {
        thread.execute(() -> {
            try {
                join();
            } catch (RuntimeException e) {
                LOG.warn("Hazelcast did not start, so only listed nodes are found: {}", e.getMessage());
            }
        });
    }

    private void join() {
        // Hazelcast logs before it reads its configuration.
        System.getProperties().putIfAbsent("hazelcast.logging.type", "slf4j");
        HazelcastInstance started =
                Hazelcast.newHazelcastInstance(config(resources.settings().get(ClusterSettings.NAME), own, listed));
        hazelcast = started;
        if (thread.isShutdown()) {
            close();
            return;
        }
        started.getCluster().addMembershipListener(new MembershipListener() {
            @Override
            public void memberAdded(MembershipEvent event) {
                look(started);
            }

            @Override
            public void memberRemoved(MembershipEvent event) {
                look(started);
            }
        });
        look(started);
        thread.scheduleWithFixedDelay(() -> shareCounters(started), 0, SHARE_SECONDS, TimeUnit.SECONDS);
    }

    /** Hazelcast's defaults would use multicast, ask cloud metadata services, phone home, and bind every address. */
    static Config config(String name, OwnAddress own, List<Endpoint> listed) {
        Config config = new Config().setClusterName(name);
        Map.of(
                        "phone.home.enabled", "false",
                        "socket.bind.any", String.valueOf(own.bind().isAnyLocalAddress()),
                        "shutdownhook.enabled", "false",
                        "logging.type", "slf4j",
                        "health.monitoring.level", "OFF",
                        "partition.count", "7",
                        "io.thread.count", "1",
                        "event.thread.count", "1",
                        "merge.first.run.delay.seconds", "10",
                        "merge.next.run.delay.seconds", "10")
                .forEach((key, value) -> config.setProperty("hazelcast." + key, value));
        // A call that is lost while members come and go would otherwise hold up the counters for two minutes.
        config.setProperty("hazelcast.operation.call.timeout.millis", String.valueOf(CALL_TIMEOUT_MILLIS));
        config.getMetricsConfig().setEnabled(false);
        config.getJetConfig().setEnabled(false);
        JavaSerializationFilterConfig onlyText = new JavaSerializationFilterConfig().setDefaultsDisabled(true);
        onlyText.getWhitelist().addClasses(String.class.getName());
        config.getSerializationConfig().setJavaSerializationFilterConfig(onlyText);

        // With only a member's endpoint, no Hazelcast client can connect.
        ServerSocketEndpointConfig members = new ServerSocketEndpointConfig()
                .setPort(own.port() + PORT_OFFSET)
                .setPortAutoIncrement(false)
                .setReuseAddress(true)
                .setPublicAddress(own.address().plus(PORT_OFFSET).toString());
        if (!own.bind().isAnyLocalAddress()) {
            config.setProperty("hazelcast.local.localAddress", own.bind().getHostAddress());
            members.getInterfaces().setEnabled(true).addInterface(own.bind().getHostAddress());
        }
        JoinConfig join = config.getAdvancedNetworkConfig()
                .setEnabled(true)
                .setMemberEndpointConfig(members)
                .getJoin();
        join.getMulticastConfig().setEnabled(false);
        join.getAutoDetectionConfig().setEnabled(false);
        join.getTcpIpConfig()
                .setEnabled(true)
                .setMembers(listed.stream()
                        .map(entry -> entry.plus(PORT_OFFSET).toString())
                        .collect(Collectors.toList()));
        return config;
    }

    private void look(HazelcastInstance instance) {
        addresses = instance.getCluster().getMembers().stream()
                .limit(MAX_HINTS)
                .map(member -> new Endpoint(
                        member.getAddress().getHost(), member.getAddress().getPort() - PORT_OFFSET))
                .toList();
        onChange.run();
    }

    private void shareCounters(HazelcastInstance instance) {
        try {
            ReplicatedMap<String, String> shared = instance.getReplicatedMap("counters");
            shared.put(
                    own.address().toString(),
                    resources.counters().entrySet().stream()
                            .map(counter -> counter.getKey() + " " + counter.getValue())
                            .collect(Collectors.joining("\n")),
                    5 * SHARE_SECONDS,
                    TimeUnit.SECONDS);
            totals = shared.values().stream()
                    .flatMap(String::lines)
                    .filter(line -> line.matches("\\S{1,200} \\d{1,17}"))
                    .limit(MAX_TOTALS * (long) MAX_HINTS)
                    .map(line -> line.split(" ", 2))
                    .collect(Collectors.toMap(pair -> pair[0], pair -> Long.valueOf(pair[1]), Long::sum, TreeMap::new));
        } catch (RuntimeException e) {
            LOG.debug("Cannot share counters: {}", e.toString());
        }
    }

    @Override
    public void close() {
        thread.shutdown();
        Optional.ofNullable(hazelcast)
                .ifPresent(instance -> instance.getLifecycleService().terminate());
    }
}
