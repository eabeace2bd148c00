package io.crossdock.core.broker.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.admin.History;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TimelineTest {
    private static final Track.Key READY = new Track.Key(History.Figure.READY, "");
    private static final long START = 30 * 6_000_000L;
    private static final long HOUR = Duration.ofHours(1).toMillis();

    private final Timeline timeline = new Timeline();

    private static History read(String queue, long spanMillis, long step, Timeline... nodes) {
        long nowMillis = step * Track.STEP_MILLIS + 2_000;
        NodeQuery.Past asked = Timeline.question(queue, spanMillis, nowMillis);
        return Timeline.merge(
                asked, Stream.of(nodes).map(node -> node.read(asked, nowMillis)).toList());
    }

    @Test
    void itKeepsAnHourFinelyAndADayCoarselyHoweverLongItRuns() {
        int steps = 3 * 8_640;
        for (int i = 1; i <= steps; i++) {
            timeline.record(START + i, Map.of(READY, (double) i), Map.of(), 1);
        }
        assertThat(read("", HOUR, START + steps, timeline).series().get(0).values())
                .hasSize(360)
                .startsWith(steps - 359.0)
                .endsWith((double) steps);
        assertThat(read("", 24 * HOUR, START + steps, timeline).series().get(0).values())
                .hasSize(288)
                .startsWith(steps - 8_640 + 15.5)
                .endsWith(steps - 14.5);
    }

    @Test
    void nodesAddUpAndTheAnswerSaysSinceWhenItIsWhole() {
        Timeline later = new Timeline();
        timeline.record(START, Map.of(READY, 1.0), Map.of(), 1);
        timeline.record(START + 2, Map.of(READY, 2.0), Map.of(), 1);
        later.record(START + 2, Map.of(READY, 5.0), Map.of(), 1);
        History both = read("", 40_000, START + 2, timeline, later);
        assertThat(both.series().get(0).values()).containsExactly(0.0, 1.0, 2.0, 7.0);
        assertThat(both.completeAtMillis()).isEqualTo((START + 2) * Track.STEP_MILLIS);
    }

    @Test
    void aHeavyQueueDisplacesALightOneWhosePastIsThenSaidToBeMissing() {
        timeline.record(START, Map.of(), Map.of("light", Map.of(READY, 1.0)), 1);
        assertThat(read("idle", HOUR, START, timeline).completeAtMillis()).isEqualTo(START * Track.STEP_MILLIS);
        timeline.record(START + 1, Map.of(), Map.of("light", Map.of(READY, 1.0), "heavy", Map.of(READY, 9.0)), 1);
        assertThat(read("heavy", HOUR, START + 1, timeline).series().get(0).values())
                .endsWith(0.0, 9.0);
        History light = read("light", HOUR, START + 1, timeline);
        assertThat(light.series()).isEmpty();
        assertThat(light.completeAtMillis()).isGreaterThan(light.lastAtMillis());
    }
}
