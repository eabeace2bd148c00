package io.crossdock.jms.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Settings;
import io.crossdock.api.StateChange;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.fixtures.Brokers;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MarkExpiryTest {
    @TempDir
    Path folder;

    @Test
    void erasesOnlyTheMarksOfAConnectionThatIsAwayAndHasBeenForLongEnough() {
        Settings settings = Settings.NONE
                .with(BrokerSettings.DATA, folder.toString())
                .with(BrokerSettings.FREE_PORTS, true)
                .with(BrokerSettings.RESERVE, 0L);
        try (Brokers broker = Brokers.start(settings)) {
            List<StateChange> marks = Stream.of("connected", "lost")
                    .map(connection -> StateChange.put("jobs", connection + "\n1", new byte[1]))
                    .toList();
            broker.call(session -> session.state().write(marks));
            assertThat(keysAfterSweep(broker, 60_000)).containsExactlyInAnyOrder("connected\n1", "lost\n1");
            assertThat(keysAfterSweep(broker, 0)).containsExactly("connected\n1");
        }
    }

    private static Iterable<String> keysAfterSweep(Brokers broker, long keepMillis) {
        return broker.call(session -> {
                    MarkExpiry expiry =
                            new MarkExpiry(() -> session, session.queues().shardOf("jobs"));
                    return session.exclusively(History.lockName("connected"), () -> expiry.sweep(session, keepMillis))
                            .compose(swept -> session.state().read("jobs"));
                })
                .keySet();
    }
}
