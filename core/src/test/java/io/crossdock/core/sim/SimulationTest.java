package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code -Dseeds} and {@code -Dsweep} say how many seeds each kind of run takes, from {@code -DfirstSeed} on. */
class SimulationTest {
    private static final int STEPS = 150;
    private static final int SWEEP_CHECKS_ONE_IN = 50;
    private static final int MAX_FAILURES = 20;

    @Test
    void accountsForEveryAcknowledgedMessageAfterEveryStep() {
        run(Long.getLong("firstSeed", 1), Integer.getInteger("seeds", 20), 1);
    }

    @Test
    void accountsForThemAtSeededStepsOfManyMoreHistories() {
        run(Long.getLong("firstSeed", 21), Integer.getInteger("sweep", 100), SWEEP_CHECKS_ONE_IN);
    }

    private static void run(long first, int count, int checkOneIn) {
        List<AssertionError> failures = new ArrayList<>();
        for (long seed = first; seed < first + count && failures.size() < MAX_FAILURES; seed++) {
            try {
                new Simulation(seed, disk -> disk).run(STEPS, checkOneIn);
            } catch (AssertionError | RuntimeException e) {
                failures.add(new AssertionError("seed " + seed + ": " + e.getMessage(), e));
            }
        }
        assertThat(failures).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, SWEEP_CHECKS_ONE_IN})
    void noticesAShardThatLostItsFiles(int checkOneIn) {
        Simulation sabotaged = new Simulation(2, disk -> {
            disk.paths().stream().filter(path -> path.startsWith("shard-0")).forEach(disk::delete);
            return disk;
        });
        assertThatThrownBy(() -> sabotaged.run(STEPS, checkOneIn))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("acknowledged and lost");
    }
}
