package io.crossdock.benchmarks;

import io.crossdock.benchmarks.broker.AccompaniedBroker;
import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.Protocol;
import io.crossdock.benchmarks.clients.KafkaReplay;
import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The scenarios with an object store or a standby. */
final class SiteScenarios {
    private static final long UPLOAD_LIMIT_NANOS = Duration.ofMinutes(2).toNanos();

    private SiteScenarios() {}

    /**
     * Replays a log from a store, or with null from the local disk.
     *
     * @param beside if it is given, this is measured in place of the replay
     */
    static Scenario replay(AccompaniedBroker.@Nullable Companion store, @Nullable SteadyLoad beside) {
        return (starter, settings) -> {
            try (Broker broker = store == null ? starter.start("") : starter.startWith(store)) {
                KafkaReplay replay = KafkaReplay.fill(broker.address(Protocol.KAFKA), store != null);
                for (long startNanos = System.nanoTime();
                        broker instanceof AccompaniedBroker stored
                                && stored.localBytes(replay.topic()) > 2L * KafkaReplay.SEGMENT_BYTES;
                        Thread.sleep(100)) {
                    if (System.nanoTime() - startNanos > UPLOAD_LIMIT_NANOS) {
                        throw new BenchmarkFailure("the log was not uploaded");
                    }
                }
                return new SteadyLoad(Protocol.KAFKA, (address, load) -> {
                            replay.start(load, beside == null);
                            if (beside != null) {
                                beside.traffic().start(address, load);
                            }
                        })
                        .measure(broker, settings);
            }
        };
    }

    static Scenario withStandby(SteadyLoad load) {
        return (starter, settings) -> {
            try (Broker broker = starter.startWith(AccompaniedBroker.Companion.STANDBY)) {
                return load.measure(broker, settings);
            }
        };
    }
}
