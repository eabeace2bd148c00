package io.crossdock.core.broker.tracing;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.core.engine.trace.SampleSpans;
import io.crossdock.core.engine.trace.Span;
import java.util.List;
import org.junit.jupiter.api.Test;

class SpanBufferTest {
    @Test
    void aFloodTakesHalfTheRoomAndNoMoreThanItsTurn() throws InterruptedException {
        Span loud = SampleSpans.in("loud");
        Span quiet = SampleSpans.in("quiet");
        SpanBuffer buffer = new SpanBuffer(2_000L * loud.sizeBytes());
        int taken = 0;
        while (buffer.add(loud)) {
            taken++;
        }
        assertThat(taken).isEqualTo(1_000);
        assertThat(buffer.add(quiet)).isTrue();
        buffer.close();
        assertThat(buffer.take(1)).hasSize(512).containsOnly(loud);
        assertThat(buffer.take(1)).isEqualTo(List.of(quiet));
        assertThat(buffer.take(1)).hasSize(488);
        assertThat(buffer.take(1)).isEmpty();
    }
}
