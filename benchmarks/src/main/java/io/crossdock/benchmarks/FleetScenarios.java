package io.crossdock.benchmarks;

import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.Protocol;
import io.crossdock.benchmarks.mqtt.Fleet;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** The scenarios with very many sessions, topics or subscriptions. */
final class FleetScenarios {
    private static final String HEAP = "-Xmx1g";
    private static final int MILLION = 1_000_000;
    private static final int ALLOWED_SESSION_BYTES = 600;
    private static final int BROADCASTS = 10;
    private static final int NEW_SESSIONS = 5_000;
    private static final int WARM_UP_STEP = 500;
    private static final long RETAINED_PAUSE_MILLIS = 10;

    private FleetScenarios() {}

    private static String ownTopic(int device) {
        return "b/fleet/" + device + "/commands";
    }

    /** With a topic for each, which is the most memory, or all on one topic, which a broadcast then reaches. */
    static Scenario million(boolean oneTopic) {
        return (starter, settings) -> {
            Figures figures = new Figures();
            try (Broker broker = starter.start(HEAP)) {
                Fleet fleet = new Fleet(broker.addresses(Protocol.MQTT));
                double emptyMib = Scenarios.process(broker).liveHeapMib();
                Window creating = new Window(null);
                fleet.create(0, MILLION, device -> oneTopic ? Fleet.ALL : ownTopic(device));
                figures.add(Metric.SESSION_RATE, creating.perSecond(MILLION));
                if (oneTopic) {
                    for (int i = 0; i < settings.windows(); i++) {
                        figures.add(
                                Metric.BYSTANDER_PAUSE,
                                fleet.longestPauseMillis(() -> fleet.publish(List.of(Fleet.ALL))));
                    }
                } else {
                    fleet.publish(List.of(ownTopic(MILLION - 1)));
                }
                figures.add(
                        Metric.SESSION_HEAP,
                        (Scenarios.process(broker).liveHeapMib() - emptyMib) * (1 << 20) / MILLION);
                broker.restart();
                figures.add(Metric.READY, (double) broker.timeToReady().toMillis());
                fleet.reconnect(MILLION - 1, MILLION, oneTopic ? settings.windows() : 1);
            }
            return figures;
        };
    }

    static Figures emptyStart(Broker.Starter starter, Settings settings) throws Exception {
        Figures figures = new Figures();
        try (Broker broker = starter.start(HEAP)) {
            for (int i = 0; i < settings.windows(); i++) {
                broker.restart();
                figures.add(Metric.READY, (double) broker.timeToReady().toMillis());
            }
        }
        figures.add(Metric.SESSION_HEAP, ALLOWED_SESSION_BYTES);
        return figures;
    }

    /** The smaller fleet goes through more rounds, so that both are measured on code that has been compiled. */
    static Scenario reconnect(int devices, int rounds) {
        return (starter, settings) -> {
            Figures figures = new Figures();
            try (Broker broker = starter.start(HEAP)) {
                Fleet fleet = new Fleet(broker.addresses(Protocol.MQTT));
                fleet.create(0, devices, device -> Fleet.ALL);
                for (int round = 1; round <= rounds; round++) {
                    fleet.publish(Collections.nCopies(BROADCASTS, Fleet.ALL));
                    Window window = new Window(broker.process());
                    fleet.reconnect(0, devices, BROADCASTS);
                    window.end((long) devices * BROADCASTS, 2 * round > rounds ? figures : new Figures());
                }
            }
            return figures;
        };
    }

    static Scenario create(boolean onThree) {
        return (starter, settings) -> {
            Figures figures = new Figures();
            try (Broker broker = onThree ? starter.startCluster(Duration.ZERO) : starter.start("")) {
                Fleet fleet = new Fleet(broker.addresses(Protocol.MQTT));
                int made = 0;
                for (long endNanos = System.nanoTime() + settings.warmUp().toNanos();
                        System.nanoTime() < endNanos;
                        made += WARM_UP_STEP) {
                    fleet.create(made, made + WARM_UP_STEP, FleetScenarios::ownTopic);
                }
                for (int i = 0; i < settings.windows(); i++, made += NEW_SESSIONS) {
                    Window window = new Window(null);
                    fleet.create(made, made + NEW_SESSIONS, FleetScenarios::ownTopic);
                    figures.add(Metric.SESSION_RATE, window.perSecond(NEW_SESSIONS));
                }
            }
            return figures;
        };
    }

    static Scenario besideSubscribes(SteadyLoad load, int perSecond) {
        return (starter, settings) -> {
            try (Broker broker = starter.start("");
                    AutoCloseable unused = new Fleet(broker.addresses(Protocol.MQTT)).subscribeSteadily(perSecond)) {
                return load.measure(broker, settings);
            }
        };
    }

    /** Both sizes store a million messages first. Then each window changes topics at random, with the same number of messages. */
    static Scenario retained(int topics) {
        return (starter, settings) -> {
            Figures figures = new Figures();
            try (Broker broker = starter.start(HEAP)) {
                Fleet fleet = new Fleet(broker.addresses(Protocol.MQTT));
                fleet.longestPauseMillis(() -> fleet.retain(MILLION, i -> i % topics, 0));
                Random random = new Random(1);
                int messages = (int) settings.window().toSeconds() * 15_000;
                for (int i = 0; i < settings.windows(); i++) {
                    figures.add(
                            Metric.BYSTANDER_PAUSE,
                            fleet.longestPauseMillis(() ->
                                    fleet.retain(messages, any -> random.nextInt(topics), RETAINED_PAUSE_MILLIS)));
                }
                figures.add(Metric.LIVE_HEAP, Scenarios.process(broker).liveHeapMib());
            }
            return figures;
        };
    }
}
