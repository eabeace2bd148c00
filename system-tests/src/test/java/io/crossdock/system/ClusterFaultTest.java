package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Broker processes under the load of every protocol, through one fault after another. Each round has every kind, in an
 * order from the seed. The profile "soak" runs many rounds, and -Dfault.seed repeats a run's choices. With -Dfault.nodes=5
 * each shard has five replicas, and each fault hits two nodes at once.
 */
@Tag("load")
class ClusterFaultTest {
    /** The short run has each kind once, but for SIGTERM, which {@link MovingClientsTest} sends to every node under load. */
    private static final int SHORT_RUN = Fault.values().length - 1;

    private static final int FAULTS = Integer.getInteger("fault.count", SHORT_RUN);
    private static final int NODES = Integer.getInteger("fault.nodes", 3);
    private static final int GROUPS = 4;
    private static final int LEASE_MILLIS = 3_000;

    /** The bounds of the faults that end before an election, before the lease, and about when the node gives up. */
    private static final int[] LENGTHS_MILLIS = {0, 500, LEASE_MILLIS * 9 / 10, LEASE_MILLIS * 16 / 10};

    /** How often a round has each fault that starts no process, since those take a fraction of the time. */
    private static final int QUICK_REPEATS = FAULTS > Fault.values().length ? 6 : 1;

    private enum Fault {
        KILL_LEADER,
        KILL_ALL,
        TERMINATE,
        PAUSE,
        CUT_BOTH_WAYS,
        CUT_ONE_WAY,
        CUT_ONE_PAIR,
        DAMAGE,
        WIPE
    }

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final long seed = Long.getLong("fault.seed", 1);
    private final Random random = new Random(seed);
    private int faults;

    @Test
    @Timeout(value = 3, unit = TimeUnit.HOURS)
    void nothingAcknowledgedIsLostDoubledReorderedOrTorn() throws Exception {
        broker.expectError("damaged");
        try (NodeProcesses nodes = new NodeProcesses(
                        broker,
                        "cluster.catchUpLog=1MiB",
                        "kafka.heartbeatInterval=1s",
                        "kafka.sessionTimeout=8s",
                        "cluster.lease=" + LEASE_MILLIS + "ms",
                        "cluster.replicas=" + NODES);
                Clients clients = new Clients(nodes, NODES)) {
            start(nodes, everyNode());
            nodes.awaitHealthy();
            // The clients start one by one, and the nodes have yet to load most of their classes.
            clients.slowDownIn(0);
            MqttLoad mqtt = new MqttLoad(clients);
            IntStream.range(1, 4).forEach(number -> mqtt.addPublisher("mqtt." + number, number));
            List<JmsLoad> jms =
                    List.of(JmsLoad.overAmqp(clients), JmsLoad.overOpenWire(clients), JmsLoad.overArtemis(clients));
            StompLoad.start(clients);
            RabbitLoad rabbit = new RabbitLoad(clients);
            KafkaLoad kafka = new KafkaLoad(clients);
            new KafkaGroupLoad(clients, kafka);
            new RestLoad(clients);
            History history = clients.history;
            try (FailoverLoad unused = new FailoverLoad(clients)) {
                clients.speedUp();
                clients.awaitProgress();
                for (Fault fault : plan()) {
                    suffer(fault, nodes, clients, mqtt);
                }
                clients.stopSending();
                for (JmsLoad load : jms) {
                    load.readBack();
                }
                rabbit.readBack();
                kafka.readBack();
                await().atMost(Duration.ofSeconds(30))
                        .untilAsserted(() -> assertThat(history.violations())
                                .as("with the seed %d", seed)
                                .isEmpty());
                clients.stopReceiving();
            }
            assertThat(history.violations()).as("with the seed %d", seed).isEmpty();
            System.out.println(history.acknowledged() + " acknowledged messages survived " + FAULTS + " faults on "
                    + NODES + " nodes");
            assertCatchesPlantedFaults(history);
        }
    }

    private List<Fault> plan() {
        List<Fault> round =
                new ArrayList<>(List.of(Fault.KILL_LEADER, Fault.KILL_ALL, Fault.TERMINATE, Fault.DAMAGE, Fault.WIPE));
        if (FAULTS <= SHORT_RUN) {
            round.remove(Fault.TERMINATE);
        }
        Collections.nCopies(
                        QUICK_REPEATS, List.of(Fault.PAUSE, Fault.CUT_BOTH_WAYS, Fault.CUT_ONE_WAY, Fault.CUT_ONE_PAIR))
                .forEach(round::addAll);
        List<Fault> plan = new ArrayList<>();
        while (plan.size() < FAULTS) {
            Collections.shuffle(round, random);
            plan.addAll(round);
        }
        return plan.subList(0, FAULTS);
    }

    /** The victims are a leader and the nodes after it, as many as the cluster can lose. */
    private void suffer(Fault fault, NodeProcesses nodes, Clients clients, MqttLoad mqtt) throws Exception {
        int leader = nodes.leader(random.nextInt(GROUPS));
        List<Integer> victims = IntStream.range(0, NODES / 2)
                .mapToObj(next -> (leader + next) % NODES)
                .toList();
        Instant start = Instant.now();
        System.out.println(start + " fault " + ++faults + ": " + fault + " on "
                + victims.stream().map(nodes::host).toList());
        mqtt.hurry(true);
        Clients.pace(100);
        CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS).execute(() -> mqtt.hurry(false));
        clients.slowDownIn(500);
        inflict(fault, nodes, victims);
        long endedMillis = millisSince(start);
        nodes.awaitHealthy();
        long healedMillis = millisSince(start);
        clients.speedUp();
        clients.awaitProgress();
        System.out.printf(
                "  fault %d ended after %d ms, the cluster healed after %d, and every client went on after %d%n",
                faults, endedMillis, healedMillis, millisSince(start));
    }

    private static long millisSince(Instant start) {
        return Duration.between(start, Instant.now()).toMillis();
    }

    private void inflict(Fault fault, NodeProcesses nodes, List<Integer> victims) throws Exception {
        int length = random.nextInt(LENGTHS_MILLIS.length - 1);
        long lastsMillis = random.nextInt(LENGTHS_MILLIS[length], LENGTHS_MILLIS[length + 1]);
        switch (fault) {
            case KILL_ALL -> {
                everyNode().forEach(nodes::kill);
                start(nodes, everyNode());
            }
            case KILL_LEADER, DAMAGE, WIPE -> {
                victims.forEach(nodes::kill);
                for (int victim : victims) {
                    if (fault == Fault.DAMAGE) {
                        damage(nodes.data(victim));
                    } else if (fault == Fault.WIPE) {
                        nodes.wipe(victim);
                    }
                }
                Clients.pace(fault == Fault.KILL_LEADER ? lastsMillis / 4 : 0);
                start(nodes, victims);
            }
            case TERMINATE -> {
                List<Program> stopping = victims.stream().map(nodes::forget).toList();
                stopping.forEach(Program::terminate);
                stopping.forEach(Program::result);
                start(nodes, victims);
            }
            case PAUSE -> {
                victims.forEach(victim -> nodes.signal(victim, "STOP"));
                Clients.pace(lastsMillis);
                victims.forEach(victim -> nodes.signal(victim, "CONT"));
            }
            case CUT_BOTH_WAYS, CUT_ONE_WAY, CUT_ONE_PAIR -> {
                victims.forEach(victim -> cut(fault, nodes, victim, victims));
                Clients.pace(lastsMillis);
                nodes.heal();
            }
        }
    }

    private void cut(Fault fault, NodeProcesses nodes, int victim, List<Integer> victims) {
        List<Integer> others = new ArrayList<>(everyNode());
        others.removeAll(victims);
        Collections.shuffle(others, random);
        boolean outward = random.nextBoolean();
        for (int other : fault == Fault.CUT_ONE_PAIR ? others.subList(0, 1) : others) {
            nodes.cut(outward ? victim : other, outward ? other : victim);
            if (fault != Fault.CUT_ONE_WAY) {
                nodes.cut(outward ? other : victim, outward ? victim : other);
            }
        }
    }

    private static List<Integer> everyNode() {
        return IntStream.range(0, NODES).boxed().toList();
    }

    private static void start(NodeProcesses nodes, List<Integer> which) throws IOException {
        for (int node : which) {
            nodes.start(node);
        }
    }

    /** Changes a byte of one file, cuts it short, or deletes it. */
    private void damage(Path data) throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(data)) {
            files = all.filter(file -> Files.isRegularFile(file)
                            && file.toFile().length() > 0
                            && !file.getParent().equals(data))
                    .sorted()
                    .toList();
        }
        Path file = files.get(random.nextInt(files.size()));
        byte[] bytes = Files.readAllBytes(file);
        int used = bytes.length;
        while (used > 1 && bytes[used - 1] == 0) {
            used--;
        }
        int at = random.nextInt(used);
        int how = random.nextInt(3);
        bytes[at] ^= 0x10;
        System.out.println("damage " + how + " at " + at + " of " + data.relativize(file));
        if (how == 2) {
            Files.delete(file);
        } else {
            Files.write(file, how == 0 ? bytes : Arrays.copyOf(bytes, at));
        }
    }

    private static void assertCatchesPlantedFaults(History history) {
        List<String> mqtt = history.trails.get("mqtt").received;
        mqtt.remove(0);
        Collections.swap(mqtt, 0, 1);
        mqtt.add(mqtt.get(0));
        history.received("mqtt-" + Integer.MAX_VALUE);
        history.trails.get("kafka.transaction.a").received.remove(0);
        history.sawAt("records-2", 0, "another");
        history.received(history.trails
                .get("openwire.transaction.a")
                .rolledBack
                .iterator()
                .next());
        assertThat(history.violations().stream().map(violation -> violation.split(":", 2)[0]))
                .contains("lost", "out of order", "doubled", "invented", "torn", "two values", "not rolled back");
    }
}
