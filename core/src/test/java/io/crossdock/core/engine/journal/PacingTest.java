package io.crossdock.core.engine.journal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PacingTest {
    private final Pacing pacing = new Pacing();

    @Test
    void nearNodesThatAreBusyGetFewAndLargeBatches() {
        pacing.committed(1, 100_000);
        assertThat(pacing.spacingMillis()).isEqualTo(1);

        pacing.committed(8, 100_000);
        assertThat(pacing.spacingMillis()).isEqualTo(7);

        pacing.committed(8, 1_000);
        assertThat(pacing.spacingMillis()).isEqualTo(2);

        pacing.committed(500, 100_000);
        assertThat(pacing.spacingMillis()).isEqualTo(10);
        assertThat(pacing.shouldCutEarly(512 << 10)).isFalse();
    }

    @Test
    void distantNodesGetSeveralSmallBatchesInARoundTrip() {
        pacing.committed(20, 100_000);

        assertThat(pacing.spacingMillis()).isEqualTo(5);
        assertThat(pacing.shouldCutEarly(128 << 10)).isTrue();
        assertThat(pacing.shouldCutEarly(1 << 10)).isFalse();
    }
}
