package io.crossdock.cluster.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.cluster.sim.ClusterSimulation.Sabotage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code -Dseeds} says how many seeds to run, from {@code -DfirstSeed} on. */
class ClusterSimulationTest {
    private static final int STEPS = 80;
    private static final int LONG_STEPS = 600;
    private static final int MAX_FAILURES = 10;

    @RegisterExtension
    final LoggedErrors errors = new LoggedErrors();

    @Test
    @Timeout(value = 3, unit = TimeUnit.HOURS)
    void keepsItsPromisesThroughEveryFault() {
        assertThat(failures(
                        Long.getLong("firstSeed", 1), Integer.getInteger("seeds", 200), Sabotage.NONE, MAX_FAILURES))
                .isEmpty();
    }

    private List<String> failures(long first, int count, Sabotage sabotage, int most) {
        List<String> failures = new ArrayList<>();
        for (long seed = first; seed < first + count && failures.size() < most; seed++) {
            try {
                new ClusterSimulation(seed, sabotage).run(seed % 25 == 0 ? LONG_STEPS : STEPS);
                assertThat(errors.take()).as("logged errors").isEmpty();
            } catch (AssertionError | RuntimeException e) {
                System.out.println("Seed " + seed + " failed");
                e.printStackTrace();
                failures.add("seed " + seed + ": " + e.getMessage() + " " + errors.take());
            }
            if (seed % 1_000 == 0) {
                System.out.println("Up to seed " + seed + ", " + failures.size() + " failed");
            }
        }
        return failures;
    }

    @Test
    void noticesALogThatForgetsWhatItCommitted() {
        assertThat(failures(1, 200, Sabotage.LOG_FORGETS_A_COMMITTED_BATCH, 1)).isNotEmpty();
    }

    @Test
    void aSeedRepeatsItsHistory() {
        List<Long> taskCounts = Stream.generate(() -> new ClusterSimulation(7, Sabotage.NONE))
                .limit(2)
                .map(simulation -> {
                    simulation.run(STEPS);
                    return simulation.world.taskCount();
                })
                .toList();
        assertThat(taskCounts.get(0)).isEqualTo(taskCounts.get(1)).isGreaterThan(1_000);
    }
}
