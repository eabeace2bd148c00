package io.crossdock.benchmarks.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class SequenceCheckerTest {
    private final SequenceChecker checker = new SequenceChecker("sub");

    @Test
    void countsMessagesInOrder() {
        receive(0, 1, 2);
        assertThat(checker.received()).isEqualTo(3);
    }

    @Test
    void catchesAGap() {
        assertThatThrownBy(() -> receive(0, 1, 3)).hasMessageContaining("expected message 2 but got 3");
    }

    @Test
    void catchesALostFirstMessage() {
        assertThatThrownBy(() -> receive(1, 2)).hasMessageContaining("expected message 0 but got 1");
    }

    @Test
    void catchesARepeat() {
        assertThatThrownBy(() -> receive(0, 1, 1)).hasMessageContaining("a repeat");
    }

    @Test
    void catchesASwap() {
        assertThatThrownBy(() -> receive(0, 2, 1)).hasMessageContaining("a swap");
    }

    private void receive(long... sequences) {
        Arrays.stream(sequences).forEach(checker::accept);
    }
}
