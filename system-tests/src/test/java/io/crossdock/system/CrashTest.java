package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Kills one broker again and again, at each {@link KillPoint} in turn, while clients of every protocol keep going. The
 * profile "soak" runs many rounds, and -Dcrash.seed repeats a run's choices.
 */
class CrashTest {
    private static final int ROUNDS = Integer.getInteger("crash.rounds", 4);
    private static final List<KillPoint> AIMS = List.of(KillPoint.values());
    private static final int SHARDS = 2;
    private static final int BALLAST_QUEUES = 2;
    private static final String READY = " is ready.";

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final long seed = Long.getLong("crash.seed", System.nanoTime());
    private final Random random = new Random(seed);
    private final String host = Nodes.newSubnet() + 10;
    private final Map<KillPoint, Integer> hits = new EnumMap<>(KillPoint.class);
    private volatile boolean down;
    private volatile boolean ballasting;

    private final Nodes node = new Nodes() {
        @Override
        public String host(int any) {
            return host;
        }

        @Override
        public void awaitWorthTrying() {
            for (long waited = 0; down && waited < 30_000; waited += 20) {
                Clients.pace(20);
            }
        }
    };

    @Test
    @Timeout(value = 3, unit = TimeUnit.HOURS)
    void nothingAcknowledgedIsLostDoubledReorderedOrTorn() throws Exception {
        System.out.println("crash.seed=" + seed);
        broker.setVariable("JAVA_OPTS", Nodes.QUICK_START);
        Program process = awaitReady(serve());
        try (Clients clients = new Clients(node)) {
            new MqttLoad(clients);
            RabbitLoad rabbit = new RabbitLoad(clients);
            SensorLoad sensors = new SensorLoad(clients);
            List<JmsLoad> jms =
                    List.of(JmsLoad.overAmqp(clients), JmsLoad.overOpenWire(clients), JmsLoad.overArtemis(clients));
            StompLoad.start(clients);
            KafkaLoad kafka = new KafkaLoad(clients);
            CompactedLoad compacted = new CompactedLoad(clients, kafka.config());
            offerBallast(clients);

            for (int round = 0; round < ROUNDS; round++) {
                KillPoint aim = AIMS.get(round % AIMS.size());
                if (aim == KillPoint.RECOVERY) {
                    killInRecovery(process);
                } else {
                    awaitReady(process);
                    clients.awaitProgress();
                    ballasting = aim == KillPoint.JOURNAL_COMPACTION;
                    killUnderLoad(process, aim);
                }
                System.out.println(Instant.now() + " kill " + (round + 1) + ", aimed at " + aim + "; so far " + hits);
                process = serve();
            }

            awaitReady(process);
            clients.awaitProgress();
            clients.stopSending();
            sensors.readBack();
            rabbit.readBack();
            for (JmsLoad load : jms) {
                load.readBack();
            }
            kafka.readBack();
            compacted.readBack();
            await().atMost(Duration.ofSeconds(60))
                    .untilAsserted(
                            () -> assertThat(clients.history.violations()).isEmpty());
            clients.stopReceiving();
            assertThat(clients.history.violations()).isEmpty();
            clients.history.trails.forEach((name, trail) -> System.out.println(name + " " + trail.acknowledged.size()));
            System.out.println(
                    clients.history.acknowledged() + " acknowledged messages survived " + ROUNDS + " kills: " + hits);
        }
        // One kill may miss, but a long run must have tested what it claims to.
        assertThat(AIMS)
                .allMatch(
                        point -> point == KillPoint.ANY_MOMENT || hits.getOrDefault(point, 0) >= ROUNDS / 20,
                        "was hit");
    }

    private Program serve() {
        return broker.crossdock(
                "serve",
                "--bind=" + host,
                "--set=storage.reserve=0",
                "--set=storage.shards=" + SHARDS,
                "--set=storage.checkpointInterval=300ms");
    }

    private Program awaitReady(Program process) {
        process.awaitOutput(READY);
        down = false;
        return process;
    }

    /** Fills the journals quickly, whenever one is to be compacted. */
    private void offerBallast(Clients clients) throws Exception {
        for (int queue = 0; queue < BALLAST_QUEUES; queue++) {
            node.rest(0, "PUT", "/v1/queues/ballast" + queue, "{'maxMessages': 1, 'overflow': 'drop-oldest'}");
        }
        String body = "x".repeat(2 << 20);
        clients.sender("ballast", unused -> {
            for (int turn = 0; ballasting; turn++) {
                node.rest(0, "POST", "/v1/queues/ballast" + turn % BALLAST_QUEUES + "/messages", body);
            }
            Clients.pace(20);
        });
    }

    private void killUnderLoad(Program process, KillPoint aim) throws IOException, InterruptedException {
        Clients.pace(random.nextInt(300));
        if (aim == KillPoint.ANY_MOMENT) {
            process.kill();
        } else {
            aim.strike(broker.data(), process);
        }
        down = true;
        ballasting = false;
        assertThat(process.exitCode()).as("the exit code of kill -9").isEqualTo(137);
        List<KillPoint> unfinished = AIMS.stream()
                .filter(point -> point.isUnfinishedIn(broker.data()))
                .toList();
        (unfinished.isEmpty() ? List.of(KillPoint.ANY_MOMENT) : unfinished).forEach(this::count);
    }

    private void killInRecovery(Program process) {
        int shard = random.nextInt(SHARDS);
        await().atMost(Program.PATIENCE)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(5))
                .until(() -> KillPoint.isReplaying(process.handle(), shard)
                        || process.out().contains(READY)
                        || !process.handle().isAlive());
        process.kill();
        assertThat(process.exitCode()).as(process.err()).isEqualTo(137);
        count(process.out().contains(READY) ? KillPoint.ANY_MOMENT : KillPoint.RECOVERY);
    }

    private void count(KillPoint hit) {
        hits.merge(hit, 1, Integer::sum);
    }
}
