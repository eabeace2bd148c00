package io.crossdock.core.engine.log;

import static io.crossdock.api.log.Partitions.Marker.Kind.ABORT;
import static io.crossdock.api.log.Partitions.Marker.Kind.BEGIN;
import static io.crossdock.api.log.Partitions.Marker.Kind.COMMIT;
import static io.crossdock.core.engine.log.RawLog.batch;
import static io.crossdock.core.engine.log.batch.RecordBatch.TRANSACTIONAL;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.sim.SimulatedNode;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CompactionTest {
    /** Each batch is a segment, and the last is always left as it is. */
    private static final LogSpec EAGER = LogSpec.named("l")
            .with(LogSettings.COMPACTED, true)
            .with(LogSettings.SEGMENT_BYTES, 1L)
            .with(LogSettings.RETENTION, ofSeconds(1))
            .with(LogSettings.COMPACTION_DIRTY_PERCENT, 0)
            .with(LogSettings.TOMBSTONE_RETENTION, ofSeconds(30));

    @Test
    void aTombstoneDeletesItsKeyAndGoesLater() {
        RawLog log = RawLog.start(1, EAGER);
        log.put("a=1", "b=1", "c=1");
        log.put("a=2");
        log.put("b=");
        log.put("a=3");
        log.put("end=1");

        log.node().advance(ofSeconds(29));
        log.node().restart();
        assertThat(log.committed(0)).containsExactly("2:c=1", "4:b=", "5:a=3", "6:end=1");

        log.put("end=2");
        log.node().advance(ofSeconds(3));
        assertThat(log.committed(0)).containsExactly("2:c=1", "5:a=3", "6:end=1", "7:end=2");
        assertThat(log.node().await(log.fetching(3, 1, 0)).batches())
                .map(Wanted::offsetAfter)
                .first()
                .isEqualTo(6L);
    }

    @Test
    void recordsPastTheLongestDelayAreCompactedHoweverFewTheyAre() {
        RawLog log = RawLog.start(
                1,
                LogSpec.named("l")
                        .with(LogSettings.COMPACTED, true)
                        .with(LogSettings.COMPACTION_DIRTY_PERCENT, 100)
                        .with(LogSettings.MAX_COMPACTION_DELAY, ofSeconds(60)));
        for (String record : List.of("a=1", "b=1", "a=2", "end=1")) {
            log.put(record);
            log.node().advance(ofSeconds(61));
        }
        assertThat(log.committed(0)).containsExactly("1:b=1", "2:a=2", "3:end=1");
    }

    @Test
    void abortedRecordsGoAndReplaceNothingAndOpenOnesWait() {
        RawLog log = RawLog.start(1, EAGER);
        log.put("a=1");
        log.mark(1, 0, BEGIN);
        log.append(batch(1, 0, 0, TRANSACTIONAL, "a=aborted"));
        log.mark(1, 0, ABORT);
        log.put("x=1");
        log.mark(1, 0, BEGIN);
        log.append(batch(1, 0, 1, TRANSACTIONAL, "a=open"));
        log.put("y=1");
        log.put("z=1");
        log.node().advance(ofSeconds(2));
        assertThat(log.committed(0)).containsExactly("0:a=1", "3:x=1");
        Partitions.Slice pastTheAbort = log.node().await(log.fetching(1, 1, 0));
        assertThat(pastTheAbort.batches()).map(Wanted::offsetAfter).containsExactly(4L);
        assertThat(pastTheAbort.aborted()).isEmpty();

        log.mark(1, 0, COMMIT);
        log.node().advance(ofSeconds(2));

        assertThat(log.committed(0)).containsExactly("3:x=1", "4:a=open", "5:y=1", "6:z=1");
    }

    @Test
    void recentRecordsAreSparedAndRetentionAppliesOnlyIfAsked() {
        RawLog log = RawLog.start(1, EAGER.with(LogSettings.COMPACTION_DELAY, ofSeconds(10)));
        Stream.of("a=1", "a=2", "a=3").forEach(log::put);

        log.node().advance(ofSeconds(9));
        assertThat(log.committed(0)).hasSize(3);
        log.node().advance(ofSeconds(2));
        assertThat(log.committed(0)).containsExactly("1:a=2", "2:a=3");

        log.node().define(EAGER.with(LogSettings.EXPIRE_COMPACTED, true));
        log.node().advance(ofSeconds(2));
        assertThat(log.committed(0)).isEmpty();
    }

    @Test
    void theTableOfKeysStopsAtItsBoundAndForgetsNone() {
        LatestOffsets latest = new LatestOffsets();
        IntFunction<ByteBuffer> key = number -> ByteBuffer.allocate(4).putInt(0, number);
        int keys = 0;
        while (latest.put(key.apply(keys), keys)) {
            keys++;
        }

        assertThat(keys).isEqualTo(786_432);
        assertThat(IntStream.of(0, 1_000, keys - 1, keys).mapToLong(number -> latest.get(key.apply(number))))
                .containsExactly(0L, 1_000L, keys - 1L, -1L);
    }

    @ParameterizedTest
    @MethodSource("io.crossdock.core.engine.log.RawBatchTest#seeds")
    void aPowerCutInAPassLosesNoKeyAndLeavesNoFile(long seed) {
        RawLog log = RawLog.start(
                seed, EAGER.with(LogSettings.SEGMENT_BYTES, 300L).with(LogSettings.TOMBSTONE_RETENTION, ofSeconds(1)));
        SimulatedNode node = log.node();
        Map<String, String> expected = new TreeMap<>();
        for (int round = 0; round < 10; round++) {
            for (int i = 0; i < 8; i++) {
                String[] records = Stream.generate(() -> "k" + node.random.nextInt(12) + "="
                                + (node.random.nextInt(4) == 0 ? "" : node.random.nextInt(999)))
                        .limit(3)
                        .toArray(String[]::new);
                log.put(records);
                expected.putAll(table(List.of(records)));
            }
            log.losePowerDuring(60, () -> node.advance(ofSeconds(7)));

            Map<String, String> found = table(log.committed(0));
            Stream.of(expected, found).forEach(table -> table.values().removeIf(String::isEmpty));
            assertThat(found).isEqualTo(expected);
        }
        node.advance(ofSeconds(10));

        assertThat(log.committed(0)).hasSizeLessThan(50);
        assertThat(node.disk.paths().stream()
                        .filter(path -> path.endsWith(".log"))
                        .mapToLong(path -> node.disk.bytes(path).length)
                        .sum())
                .isEqualTo(node.await(node.session.logs().describe("l"))
                        .partitions()
                        .get(0)
                        .sizeBytes());
    }

    private static Map<String, String> table(List<String> records) {
        Map<String, String> table = new TreeMap<>();
        for (String record : records) {
            String[] parts = record.substring(record.indexOf(':') + 1).split("=", 2);
            table.put(parts[0], parts[1]);
        }
        return table;
    }
}
