package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

/** More seeds: {@code mvn test -pl core -Dtest=SimulationTest -Dseeds=10000}. One seed: add {@code -DfirstSeed=N}. */
class SimulationTest {
    private static final int STEPS = 150;

    @Test
    void accountsForEveryAcknowledgedMessageAfterEveryStep() {
        long first = Long.getLong("firstSeed", 1);
        for (long seed = first; seed < first + Integer.getInteger("seeds", 40); seed++) {
            try {
                new Simulation(seed, disk -> disk).run(STEPS);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    @Test
    void noticesAShardThatLostItsFiles() {
        Simulation sabotaged = new Simulation(1, disk -> {
            disk.paths().stream().filter(path -> path.startsWith("shard-0")).forEach(disk::delete);
            return disk;
        });
        assertThatThrownBy(() -> sabotaged.run(STEPS))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("acknowledged and lost");
    }
}
