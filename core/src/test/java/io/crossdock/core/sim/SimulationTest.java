package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code -Dseeds} and {@code -Dsweep} say how many seeds each kind of run takes, from {@code -DfirstSeed} on. */
class SimulationTest {
    private static final int STEPS = 180;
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
        assertThat(failures(first, count, checkOneIn, disk -> disk)).isEmpty();
    }

    private static List<AssertionError> failures(
            long first, int count, int checkOneIn, UnaryOperator<SimulatedDisk> sabotage) {
        List<AssertionError> failures = new ArrayList<>();
        for (long seed = first; seed < first + count && failures.size() < MAX_FAILURES; seed++) {
            try {
                new Simulation(seed, sabotage).run(STEPS, checkOneIn);
            } catch (AssertionError | RuntimeException e) {
                failures.add(new AssertionError("seed " + seed + ": " + e.getMessage(), e));
            }
        }
        return failures;
    }

    /** What a seed misses first depends on what it had stored on that shard. */
    @ParameterizedTest
    @ValueSource(ints = {1, SWEEP_CHECKS_ONE_IN})
    void noticesAShardThatLostItsFiles(int checkOneIn) {
        UnaryOperator<SimulatedDisk> sabotage = disk -> {
            disk.paths().stream().filter(path -> path.startsWith("shard-0")).forEach(disk::delete);
            return disk;
        };
        assertThat(failures(1, 5, checkOneIn, sabotage))
                .hasSize(5)
                .anyMatch(failure -> failure.getMessage().contains("acknowledged and lost"));
    }
}
