package io.crossdock.benchmarks.broker;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BrokerProcessTest {
    @Test
    void addsUserAndSystemTimeWhateverTheCommandIsCalled() {
        String stat = "42 (a) b c) S 1 42 42 0 -1 4194560 7 8 9 10 150 25 3 4 20 0 30 0";
        assertThat(BrokerProcess.cpuMicros(stat)).isEqualTo(1_750_000);
    }
}
