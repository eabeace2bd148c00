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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Three broker processes under MQTT, AMQP and Kafka load, through one fault after another. Each round has every kind, in
 * an order from the seed. The profile "soak" runs many rounds, and -Dfault.seed repeats a run's choices.
 */
class ClusterFaultTest {
    private static final int FAULTS = Integer.getInteger("fault.count", Fault.values().length);
    private static final int GROUPS = 4;

    /** How often a round has each fault that starts no process, since those take a fraction of the time. */
    private static final int QUICK_REPEATS = FAULTS > Fault.values().length ? 4 : 1;

    private enum Fault {
        KILL_LEADER,
        KILL_ALL,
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

    @Test
    @Timeout(value = 3, unit = TimeUnit.HOURS)
    void nothingAcknowledgedIsLostDoubledReorderedOrTorn() throws Exception {
        broker.expectError("damaged");
        try (NodeProcesses nodes = new NodeProcesses(broker, "cluster.catchUpLog=1MiB");
                Clients clients = new Clients(nodes)) {
            nodes.startThree();
            MqttLoad mqtt = new MqttLoad(clients);
            IntStream.range(1, 6).forEach(number -> mqtt.addPublisher("mqtt." + number));
            JmsLoad amqp = JmsLoad.overAmqp(clients);
            KafkaLoad kafka = new KafkaLoad(clients);
            clients.awaitProgress();
            List<Fault> round = new ArrayList<>(List.of(Fault.KILL_LEADER, Fault.KILL_ALL, Fault.DAMAGE, Fault.WIPE));
            Collections.nCopies(
                            QUICK_REPEATS,
                            List.of(Fault.PAUSE, Fault.CUT_BOTH_WAYS, Fault.CUT_ONE_WAY, Fault.CUT_ONE_PAIR))
                    .forEach(round::addAll);
            for (int done = 0; done < FAULTS; done++) {
                if (done % round.size() == 0) {
                    Collections.shuffle(round, random);
                }
                int victim = nodes.leader(random.nextInt(GROUPS));
                System.out.println(Instant.now() + " fault " + done + ": " + round.get(done % round.size()) + " on "
                        + nodes.host(victim));
                mqtt.hurry(true);
                Clients.pace(200);
                CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS).execute(() -> mqtt.hurry(false));
                inflict(round.get(done % round.size()), nodes, victim);
                nodes.awaitHealthy();
                clients.awaitProgress();
            }
            clients.stopSending();
            amqp.readBack();
            kafka.readBack();
            History history = clients.history;
            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(() -> assertThat(history.violations())
                            .as("with the seed %d", seed)
                            .isEmpty());
            clients.stopReceiving();
            assertThat(history.violations()).as("with the seed %d", seed).isEmpty();
            System.out.println(history.acknowledged() + " acknowledged messages survived " + FAULTS + " faults");
            assertCatchesPlantedFaults(history);
        }
    }

    /** Some faults end before an election, some before the lease, and some after both. */
    private void inflict(Fault fault, NodeProcesses nodes, int victim) throws Exception {
        long lastsMillis = random.nextInt(5_000);
        List<Integer> others = List.of((victim + 1) % 3, (victim + 2) % 3);
        switch (fault) {
            case KILL_ALL -> {
                IntStream.range(0, 3).forEach(nodes::kill);
                nodes.startThree();
            }
            case KILL_LEADER, DAMAGE, WIPE -> {
                nodes.kill(victim);
                if (fault == Fault.DAMAGE) {
                    damage(nodes.data(victim));
                } else if (fault == Fault.WIPE) {
                    nodes.wipe(victim);
                } else {
                    Clients.pace(lastsMillis / 2);
                }
                nodes.start(victim);
            }
            case PAUSE -> {
                nodes.signal(victim, "STOP");
                Clients.pace(lastsMillis);
                nodes.signal(victim, "CONT");
            }
            case CUT_BOTH_WAYS, CUT_ONE_WAY, CUT_ONE_PAIR -> {
                boolean outward = random.nextBoolean();
                for (int other : fault == Fault.CUT_ONE_PAIR ? others.subList(0, 1) : others) {
                    nodes.cut(outward ? victim : other, outward ? other : victim);
                    if (fault != Fault.CUT_ONE_WAY) {
                        nodes.cut(outward ? other : victim, outward ? victim : other);
                    }
                }
                Clients.pace(lastsMillis);
                nodes.heal();
            }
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
        assertThat(history.violations().stream().map(violation -> violation.split(":", 2)[0]))
                .contains("lost", "out of order", "doubled", "invented", "torn", "two values");
    }
}
