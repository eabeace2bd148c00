package io.crossdock.benchmarks;

import io.crossdock.benchmarks.amqp.AmqpTraffic;
import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.BrokerProcess;
import io.crossdock.benchmarks.broker.Protocol;
import io.crossdock.benchmarks.broker.SelfSigned;
import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.mqtt.MqttTraffic;
import java.io.IOException;

/** The scenarios that measure something other than a steady rate. */
final class Scenarios {
    private static final int IDLE_CONNECTIONS = 10_000;
    private static final int BACKLOG_PAYLOAD_BYTES = 256;
    private static final String SMALL_HEAP = "-Xmx512m";

    private Scenarios() {}

    /** One start per window, each followed by a window of idleness. */
    static Figures startAndIdle(Broker.Starter starter, Settings settings) throws Exception {
        prime(starter);
        Figures figures = new Figures();
        for (int i = 0; i < settings.windows(); i++) {
            try (Broker broker = starter.start("")) {
                figures.add(Metric.READY, (double) broker.timeToReady().toMillis());
                Thread.sleep(settings.window().toMillis());
                figures.add(Metric.MEMORY, process(broker).residentMib());
            }
        }
        return figures;
    }

    static Figures idleConnections(Broker.Starter starter, Settings settings) throws Exception {
        Figures figures = new Figures();
        try (Broker broker = starter.start("");
                Load load = new Load()) {
            BrokerProcess process = process(broker);
            double emptyMib = process.isJvm() ? process.liveHeapMib() : 0;
            MqttTraffic clients =
                    new MqttTraffic(broker.address(Protocol.MQTT), load).withIdleSubscribers(IDLE_CONNECTIONS, 1);
            load.runFor(settings.window());
            figures.add(Metric.MEMORY, process.residentMib());
            if (process.isJvm()) {
                double liveMib = process.liveHeapMib();
                figures.add(Metric.LIVE_HEAP, liveMib);
                figures.add(Metric.LIVE_HEAP_ADDED, liveMib - emptyMib);
            }
            clients.requireConnected();
        }
        return figures;
    }

    /** Fills a queue under a small heap, restarts the broker, and drains the queue. */
    static Figures backlog(Broker.Starter starter, Settings settings) throws Exception {
        Figures figures = new Figures();
        try (Broker broker = starter.start(SMALL_HEAP);
                Load load = new Load()) {
            // Finds out that a broker cannot be restarted before its queue is filled.
            broker.restart();
            AmqpTraffic queue = new AmqpTraffic(broker.address(Protocol.AMQP10), BACKLOG_PAYLOAD_BYTES);
            Window filling = new Window(null);
            queue.fill(settings.backlog());
            figures.add(Metric.FILL_RATE, filling.perSecond(settings.backlog()));
            broker.restart();
            figures.add(Metric.READY, (double) broker.timeToReady().toMillis());
            Window draining = new Window(broker.process());
            queue.drain(load, settings.backlog());
            draining.end(settings.backlog(), figures);
            load.finish();
        }
        return figures;
    }

    /** What {@link #backlog} is held against: an empty start, and the same messages consumed as they come. */
    static Figures noBacklog(Broker.Starter starter, Settings settings) throws Exception {
        prime(starter);
        try (Broker broker = starter.start(SMALL_HEAP)) {
            Figures figures = amqpQueue(BACKLOG_PAYLOAD_BYTES).measure(broker, settings);
            figures.add(Metric.FILL_RATE, figures.median(Metric.RATE));
            figures.add(Metric.READY, (double) broker.timeToReady().toMillis());
            return figures;
        }
    }

    static Figures pairsOverTls(Broker.Starter starter, Settings settings) throws Exception {
        try (SelfSigned identity = SelfSigned.make();
                Broker broker = starter.startWith(identity)) {
            SteadyLoad.Traffic pairs = (address, load) ->
                    new MqttTraffic(address, load).withTls(identity.trust()).flood(8, 1, 1);
            return new SteadyLoad(Protocol.MQTTS, pairs).measure(broker, settings);
        }
    }

    static SteadyLoad amqpQueue(int payloadBytes) {
        return new SteadyLoad(Protocol.AMQP10, (address, load) -> new AmqpTraffic(address, payloadBytes).flood(load));
    }

    /** An untimed start, so that no timed one includes a build or a cold file cache. */
    private static void prime(Broker.Starter starter) throws IOException, InterruptedException {
        starter.start("").close();
    }

    static BrokerProcess process(Broker broker) {
        BrokerProcess process = broker.process();
        if (process == null) {
            throw new BenchmarkFailure("this workload measures the broker's process, so it needs --pid");
        }
        return process;
    }
}
