package io.crossdock.benchmarks.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class LoadTest {
    @Test
    void failsWhenTheLastMessageNeverArrives() {
        try (Load load = new Load(Duration.ZERO)) {
            load.expectDeliveries(3);
            load.addDelivered(2);
            assertThatThrownBy(load::finish).hasMessage("1 deliveries and 0 confirmations never arrived");
        }
    }

    @Test
    void failsWhenAConfirmationNeverArrives() {
        try (Load load = new Load(Duration.ZERO)) {
            load.expectConfirmations(1);
            assertThatThrownBy(load::finish).hasMessage("0 deliveries and 1 confirmations never arrived");
        }
    }

    @Test
    void reportsAFailureInsideACallback() {
        try (Load load = new Load()) {
            load.guard(() -> new SequenceChecker("sub").accept(7));
            assertThatThrownBy(load::finish).hasMessageContaining("but got 7");
        }
    }

    @Test
    void producerStopsAtItsLeadAndResumes() {
        try (Load load = new Load()) {
            load.produce(10, () -> load.expectDeliveries(1));
            await().until(() -> load.lead() == 10);
            load.addDelivered(4);
            await().until(() -> load.lead() == 10);
            assertThat(load.delivered() + load.lead()).isEqualTo(14);
        }
    }
}
