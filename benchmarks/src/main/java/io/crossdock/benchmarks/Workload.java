package io.crossdock.benchmarks;

import static io.crossdock.benchmarks.Metric.CPU;
import static io.crossdock.benchmarks.Metric.FILL_RATE;
import static io.crossdock.benchmarks.Metric.LATENCY_MEDIAN;
import static io.crossdock.benchmarks.Metric.LATENCY_P99;
import static io.crossdock.benchmarks.Metric.LIVE_HEAP;
import static io.crossdock.benchmarks.Metric.MEMORY;
import static io.crossdock.benchmarks.Metric.RATE;
import static io.crossdock.benchmarks.Metric.READY;

import io.crossdock.benchmarks.amqp.AmqpTraffic;
import io.crossdock.benchmarks.broker.AccompaniedBroker.Companion;
import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.Protocol;
import io.crossdock.benchmarks.clients.KafkaTraffic;
import io.crossdock.benchmarks.clients.OpenWireTraffic;
import io.crossdock.benchmarks.clients.RabbitTraffic;
import io.crossdock.benchmarks.clients.StompTraffic;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.mqtt.MqttTraffic;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A named piece of work, what it is compared with, and the ratios that Crossdock aims for. */
record Workload(String name, String description, Scenario scenario, Reference reference, List<Target> targets) {
    sealed interface Reference {}

    /**
     * Another broker, doing the same work unless it is given its own.
     *
     * @param topRate if given, both brokers are held to half the rate that the peer reaches in this
     */
    record Peer(
            String name,
            @Nullable Scenario scenario,
            @Nullable Scenario topRate) implements Reference {
        Peer(String name) {
            this(name, null, null);
        }

        Peer(String name, Scenario scenario) {
            this(name, scenario, null);
        }
    }

    /** Easier work on Crossdock itself. */
    record Baseline(String name, Scenario scenario) implements Reference {}

    private interface MqttSetup {
        void start(MqttTraffic traffic) throws IOException;
    }

    /** Starts a consumer, and returns its queue. */
    private interface Reader {
        String start(InetSocketAddress address, Load load) throws Exception;
    }

    private static final Scenario ONE_TO_ONE = mqtt(traffic -> traffic.flood(1, 1, 0));
    private static final Scenario FAN_OUT = mqtt(traffic -> traffic.flood(1, 50, 0));

    private static final Scenario PAIRS = mqtt(traffic -> traffic.flood(8, 1, 1));

    private static final Scenario CROWDED =
            mqtt(traffic -> traffic.withIdleSubscribers(1000, 1000).flood(1, 1, 0));

    private static final SteadyLoad MANY_TOPICS =
            mqtt(traffic -> traffic.withTopics(100_000).flood(1, 1, 0));
    private static final SteadyLoad SMALL_RECORDS =
            new SteadyLoad(Protocol.KAFKA, new KafkaTraffic(100, 16 << 10, true)::start);
    private static final Scenario CONFIRMS = new SteadyLoad(Protocol.AMQP091, RabbitTraffic::start);

    private static final Duration NEAR = Duration.ofMillis(1);
    private static final Duration FAR = Duration.ofMillis(10);

    static final List<Workload> ALL = List.of(
            of("M1", "MQTT QoS 0, 64 B, 1 to 1", ONE_TO_ONE, new Peer("nats"), new Target(RATE, 6)),
            of("M2", "MQTT QoS 0, 64 B, 1 to 50", FAN_OUT, new Peer("nats"), new Target(RATE, 10)),
            of("M3", "MQTT QoS 1, 64 B, 8 pairs, 64 in flight each", PAIRS, new Peer("hivemq"), new Target(RATE, 16)),
            of(
                    "M4",
                    "MQTT QoS 0 latency, one message in flight",
                    mqtt(MqttTraffic::oneAtATime),
                    new Peer("mosquitto"),
                    new Target(LATENCY_MEDIAN, 1.25),
                    new Target(LATENCY_P99, 2)),
            of(
                    "Q1",
                    "AMQP 1.0, durable queue, 1 KiB, 200 in flight",
                    Scenarios.amqpQueue(1024),
                    new Peer("artemis"),
                    new Target(RATE, 6)),
            of(
                    "Q2",
                    "AMQP 0-9-1 with confirms, durable queue, 1 KiB, 200 in flight",
                    CONFIRMS,
                    new Peer("rabbitmq"),
                    new Target(RATE, 5),
                    new Target(CPU, 0.1)),
            of(
                    "Q3",
                    "OpenWire, 8 synchronous persistent senders, 1 KiB",
                    new SteadyLoad(Protocol.OPENWIRE, OpenWireTraffic::start),
                    new Peer("artemis"),
                    new Target(RATE, 3),
                    new Target(CPU, 0.25)),
            of(
                    "J1a",
                    "Q3 through Artemis's client",
                    new SteadyLoad(Protocol.OPENWIRE, OpenWireTraffic::startWithArtemis),
                    new Peer("artemis"),
                    new Target(RATE, 2)),
            of(
                    "J1b",
                    "Q1 through STOMP",
                    new SteadyLoad(Protocol.STOMP, StompTraffic::start),
                    new Peer("rabbitmq"),
                    new Target(RATE, 2)),
            of(
                    "Q4",
                    "Fill a queue with 256 B messages under -Xmx512m, restart, drain",
                    Scenarios::backlog,
                    new Baseline("no backlog", Scenarios::noBacklog),
                    new Target(RATE, 0.7),
                    new Target(FILL_RATE, 0.7),
                    new Target(READY, 3)),
            kafka("L1", "Kafka, 100 B, 16 KiB batches, synced", new KafkaTraffic(100, 16 << 10, true), 4),
            kafka("L2", "Kafka, 1 KiB, 256 KiB batches, synced", new KafkaTraffic(1024, 256 << 10, true), 2),
            kafka("L3", "Kafka, 100 B, 16 KiB batches, not synced", new KafkaTraffic(100, 16 << 10, false), 1.1),
            of(
                    "K1",
                    "L1's producer, and a share group of 20 consumers on its one partition",
                    new SteadyLoad(
                            Protocol.KAFKA,
                            (address, load) -> new KafkaTraffic(100, 16 << 10, true).share(address, load, 20)),
                    new Peer("kafka"),
                    new Target(RATE, 2)),
            of(
                    "K2",
                    "A Kafka fetch of 5,000 partitions that finds one record",
                    new SteadyLoad(Protocol.KAFKA, new KafkaTraffic(100, 16 << 10, true, 5_000)::trickle),
                    new Baseline(
                            "100", new SteadyLoad(Protocol.KAFKA, new KafkaTraffic(100, 16 << 10, true, 100)::trickle)),
                    new Target(CPU, 1.25)),
            of(
                    "K2b",
                    "K2 with a bare client in place of Kafka's",
                    new SteadyLoad(Protocol.KAFKA, new KafkaTraffic(100, 16 << 10, true, 5_000)::trickleBare),
                    new Baseline(
                            "100",
                            new SteadyLoad(Protocol.KAFKA, new KafkaTraffic(100, 16 << 10, true, 100)::trickleBare)),
                    new Target(CPU, 1.25)),
            of(
                    "O1",
                    "A replay of 512 MiB from S3, which is twice the largest default cache",
                    SiteScenarios.replay(Companion.S3, null),
                    new Baseline("local", SiteScenarios.replay(null, null)),
                    new Target(RATE, 0.5)),
            of(
                    "O1b",
                    "L1 beside O1's replay",
                    SiteScenarios.replay(Companion.S3, SMALL_RECORDS),
                    new Baseline("L1", SMALL_RECORDS),
                    new Target(RATE, 0.8)),
            of(
                    "O1c",
                    "O1b against L1 beside a replay from the local disk",
                    SiteScenarios.replay(Companion.S3, SMALL_RECORDS),
                    new Baseline("local", SiteScenarios.replay(null, SMALL_RECORDS)),
                    new Target(RATE, 0.8)),
            of(
                    "O1f",
                    "O1 from a folder",
                    SiteScenarios.replay(Companion.FOLDER, null),
                    new Baseline("local", SiteScenarios.replay(null, null)),
                    new Target(RATE, 0.5)),
            of(
                    "O2",
                    "L1 with a standby on the same machine",
                    SiteScenarios.withStandby(SMALL_RECORDS),
                    new Baseline("L1", SMALL_RECORDS)),
            of(
                    "X1",
                    "M3's publishers into a synced log, read by a Kafka consumer",
                    Workload::mqttToKafka,
                    new Peer("hivemq", PAIRS),
                    new Target(RATE, 1)),
            crossing("X2a", "AMQP 0-9-1", Protocol.AMQP091, RabbitTraffic::read, RabbitTraffic::start),
            crossing("X2b", "OpenWire", Protocol.OPENWIRE, OpenWireTraffic::read, OpenWireTraffic::start),
            crossing(
                    "X2c",
                    "MQTT",
                    Protocol.MQTT,
                    (address, load) -> new MqttTraffic(address, load).readQueue(),
                    (address, load) ->
                            new MqttTraffic(address, load).feedQueue(new MqttTraffic(address, load).readQueue())),
            of(
                    "C1",
                    "Q1 with 1,000 in flight, on three nodes that share the machine",
                    ClusterScenarios.queue(Duration.ZERO),
                    new Peer("rabbitmq-cluster", ClusterScenarios::quorumQueue),
                    new Target(RATE, 3)),
            new Workload(
                    "C2",
                    "C1 and every other kind of work, with the leader of the queue and the definitions killed",
                    Failover::run,
                    new Baseline("allowed", Failover::allowance),
                    Failover.PAUSES.stream().map(pause -> new Target(pause, 1)).toList()),
            of(
                    "C3",
                    "L1 on three nodes",
                    ClusterScenarios.onThree(SMALL_RECORDS, Duration.ZERO),
                    new Peer("kafka-cluster", SMALL_RECORDS),
                    new Target(RATE, 2)),
            of(
                    "C4",
                    "C1 with 10 ms each way between the nodes",
                    ClusterScenarios.queue(FAR),
                    new Baseline("two trips", ClusterScenarios.twoRoundTrips(FAR)),
                    new Target(RATE, 0.75)),
            of(
                    "C5",
                    "C4 over AMQP 0-9-1, with every tenth message requeued once",
                    ClusterScenarios.settlingEach(FAR, true),
                    new Baseline("no requeue", ClusterScenarios.settlingEach(FAR, false))),
            of(
                    "D1",
                    "A million offline persistent sessions, each with a topic of its own, under -Xmx1g",
                    FleetScenarios.million(false),
                    new Baseline("allowed; empty", FleetScenarios::emptyStart),
                    new Target(Metric.SESSION_HEAP, 1),
                    new Target(READY, 5)),
            of(
                    "D1b",
                    "D1 with all on one topic, and a broadcast in each window",
                    FleetScenarios.million(true),
                    new Baseline("allowed; empty", FleetScenarios::emptyStart),
                    new Target(Metric.SESSION_HEAP, 1),
                    new Target(READY, 5)),
            of(
                    "D2",
                    "100,000 persistent sessions reconnect after ten broadcasts",
                    FleetScenarios.reconnect(100_000, 1),
                    new Baseline("10,000", FleetScenarios.reconnect(10_000, 8)),
                    new Target(CPU, 1.25)),
            of(
                    "D3",
                    "Making 5,000 persistent sessions on three nodes",
                    FleetScenarios.create(true),
                    new Baseline("one node", FleetScenarios.create(false)),
                    new Target(Metric.SESSION_RATE, 0.33)),
            of(
                    "D4",
                    "T1 beside 200 subscribes a second",
                    FleetScenarios.besideSubscribes(MANY_TOPICS, 200),
                    new Baseline("T1", MANY_TOPICS),
                    new Target(CPU, 1.2)),
            of(
                    "D5",
                    "A bystander while a million retained topics change, under -Xmx1g",
                    FleetScenarios.retained(1_000_000),
                    new Baseline("1,000", FleetScenarios.retained(1_000)),
                    new Target(Metric.BYSTANDER_PAUSE, 2)),
            paced(
                    "P1a",
                    "Q1",
                    new SteadyLoad(Protocol.AMQP10, (address, load) -> new AmqpTraffic(address, 1024).paced(load)),
                    new Peer("artemis", null, Scenarios.amqpQueue(1024))),
            paced("P1b", "L1", SMALL_RECORDS, new Peer("kafka", null, SMALL_RECORDS)),
            of(
                    "P2",
                    "1,000 MQTT publishers with one QoS 1 message in flight each, into persistent sessions",
                    mqtt(traffic ->
                            traffic.withPersistentSessions().withOneInFlight().flood(1_000, 1, 1)),
                    new Peer("hivemq"),
                    new Target(RATE, 3)),
            of(
                    "P3a",
                    "Persistent MQTT sessions at QoS 2, 64 B, 1 to 1, 64 in flight",
                    persistent(2),
                    new Baseline("QoS 1", persistent(1)),
                    new Target(RATE, 0.33)),
            of(
                    "P3b",
                    "P3a on three nodes, with 1 ms each way between them",
                    ClusterScenarios.onThree(persistent(2), NEAR),
                    new Baseline("QoS 1", ClusterScenarios.onThree(persistent(1), NEAR)),
                    new Target(RATE, 0.33)),
            of("P4", "M3 over TLS", Scenarios::pairsOverTls, new Baseline("M3", PAIRS), new Target(RATE, 0.6)),
            of("R1a", "Resident memory under M1", ONE_TO_ONE, new Peer("rabbitmq", CONFIRMS), new Target(MEMORY, 1.5)),
            of(
                    "R1b",
                    "Resident memory under Q1",
                    Scenarios.amqpQueue(1024),
                    new Peer("rabbitmq", CONFIRMS),
                    new Target(MEMORY, 1.5)),
            of(
                    "S1",
                    "Start until ready, and idle memory",
                    Scenarios::startAndIdle,
                    new Peer("artemis"),
                    new Target(READY, 0.5),
                    new Target(MEMORY, 0.75)),
            of(
                    "S2",
                    "10,000 idle MQTT connections, a subscription each",
                    Scenarios::idleConnections,
                    new Peer("hivemq"),
                    new Target(LIVE_HEAP, 0.75)),
            of(
                    "S3",
                    "M1 beside a million other subscriptions, a tenth with wildcards",
                    CROWDED,
                    new Baseline("M1", ONE_TO_ONE),
                    new Target(RATE, 0.7)),
            of(
                    "S4",
                    "M2 with one more subscriber that has stopped reading",
                    mqtt(traffic -> traffic.withStalledSubscriber().flood(1, 50, 0)),
                    new Baseline("M2", FAN_OUT),
                    new Target(RATE, 0.9)),
            tenfold(
                    "T1",
                    "M1 round 100,000 topics",
                    MANY_TOPICS,
                    new Baseline(
                            "10,000", mqtt(traffic -> traffic.withTopics(10_000).flood(1, 1, 0)))),
            tenfold(
                    "T2",
                    "Q1 on 10 queues",
                    new SteadyLoad(Protocol.AMQP10, (address, load) -> new AmqpTraffic(address, 1024).flood(load, 10)),
                    new Baseline("Q1", Scenarios.amqpQueue(1024))),
            tenfold(
                    "T3",
                    "M2 with 500 subscribers",
                    mqtt(traffic -> traffic.flood(1, 500, 0)),
                    new Baseline("M2", FAN_OUT)),
            tenfold(
                    "T4",
                    "S3 with 10 million other subscriptions",
                    mqtt(traffic -> traffic.withIdleSubscribers(10_000, 1000).flood(1, 1, 0)),
                    new Baseline("S3", CROWDED)),
            tenfold(
                    "T5",
                    "L1 on 10 partitions",
                    new SteadyLoad(Protocol.KAFKA, new KafkaTraffic(100, 16 << 10, true, 10)::start),
                    new Baseline("L1", SMALL_RECORDS)));

    private static Workload paced(String name, String row, Scenario scenario, Peer peer) {
        return of(
                name,
                "Latency of " + row + " at half of the peer's top rate",
                scenario,
                peer,
                new Target(LATENCY_P99, 0.5),
                new Target(Metric.LATENCY_P999, 0.5));
    }

    /** Ten times as many of something must leave the cost of a message about flat. */
    private static Workload tenfold(String name, String description, Scenario scenario, Baseline tenth) {
        return of(name, description, scenario, tenth, new Target(CPU, 1.25));
    }

    private static Workload of(
            String name, String description, Scenario scenario, Reference reference, Target... targets) {
        return new Workload(name, description, scenario, reference, List.of(targets));
    }

    private static Workload kafka(String name, String description, KafkaTraffic traffic, double rateRatio) {
        SteadyLoad load = new SteadyLoad(Protocol.KAFKA, traffic::start);
        return of(name, description, load, new Peer("kafka"), new Target(RATE, rateRatio), new Target(CPU, 0.5));
    }

    private static Workload crossing(
            String name, String title, Protocol protocol, Reader reader, SteadyLoad.Traffic ownProducer) {
        Scenario fromAmqp = (starter, settings) -> {
            try (Broker broker = starter.start("")) {
                SteadyLoad.Traffic traffic = (address, load) ->
                        new AmqpTraffic(address, 1024).feed(load, reader.start(broker.address(protocol), load));
                return new SteadyLoad(Protocol.AMQP10, traffic).measure(broker, settings);
            }
        };
        Baseline baseline = new Baseline("own producer", new SteadyLoad(protocol, ownProducer));
        return of(name, "Q1's producer, with the consumer on " + title, fromAmqp, baseline, new Target(RATE, 0.8));
    }

    /** The publishers reach the log through its home topic. */
    private static Figures mqttToKafka(Broker.Starter starter, Settings settings) throws Exception {
        try (Broker broker = starter.start("")) {
            SteadyLoad.Traffic traffic = (address, load) -> new MqttTraffic(address, load)
                    .feed(8, new KafkaTraffic(64, 0, true).read(broker.address(Protocol.KAFKA), load));
            return new SteadyLoad(Protocol.MQTT, traffic).measure(broker, settings);
        }
    }

    private static SteadyLoad persistent(int qos) {
        return mqtt(traffic -> traffic.withPersistentSessions().flood(1, 1, qos));
    }

    private static SteadyLoad mqtt(MqttSetup setup) {
        return new SteadyLoad(Protocol.MQTT, (address, load) -> setup.start(new MqttTraffic(address, load)));
    }
}
