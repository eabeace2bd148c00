package io.crossdock.core.broker.security.quota;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SharedRatesTest {
    @Test
    void aNodeTakesWhatTheOthersLeaveAndNeverLessThanAnEqualShare() {
        assertThat(SharedRates.share(90, new double[] {})).isEqualTo(90);
        assertThat(SharedRates.share(90, new double[] {5, 10})).isEqualTo(75);
        assertThat(SharedRates.share(90, new double[] {10, 80})).isEqualTo(40);
        assertThat(SharedRates.share(90, new double[] {90, 900})).isEqualTo(30);
    }

    @Test
    void aBatchIsPaidForAtTheNodesShareAndCountsAsUseUntilThen() {
        SharedRates rates = new SharedRates();
        rates.setElsewhere(List.of(Map.of("ann", 10.0), Map.of("ann", 10.0, "bob", 10.0)));

        assertThat(rates.tryTake("ann", 3_600, 3)).isZero();

        assertThat(rates.tryTake("ann", 1, 3)).as("at one a second").isBetween(3_000_000L, 3_600_001L);
        assertThat(rates.sample()).containsOnlyKeys("ann");
    }
}
