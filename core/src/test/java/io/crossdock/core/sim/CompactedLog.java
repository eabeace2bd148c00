package io.crossdock.core.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Verdict;
import io.crossdock.core.engine.log.RawLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;

/**
 * Idempotent producers that write keys and tombstones to a compacted log. Each repeats its batch until that is confirmed,
 * and sometimes afterwards.
 */
final class CompactedLog {
    private static final String NAME = "compacted";
    private static final int SEGMENT_BYTES = 200;
    private static final int PRODUCERS = 2;

    static final LogSpec SPEC = LogSpec.named(NAME)
            .with(LogSettings.COMPACTED, true)
            .with(LogSettings.SEGMENT_BYTES, (long) SEGMENT_BYTES)
            .with(LogSettings.COMPACTION_DIRTY_PERCENT, 0)
            .with(LogSettings.TOMBSTONE_RETENTION, Duration.ofSeconds(2));

    /** A tombstone has an empty value, and every other value is unique. */
    private record Write(String key, String value) {
        boolean isTombstone() {
            return value.isEmpty();
        }
    }

    private record Batch(int producer, int sequence, List<Write> writes) {}

    private final Batch[] latest = new Batch[PRODUCERS];
    private final List<Batch> sent = new ArrayList<>();
    private final Map<Batch, Long> confirmedOffsets = new HashMap<>();
    private final List<String> wrongAnswers = new ArrayList<>();
    private int lastValue;

    void produce(SimulatedNode node, Random random) {
        int producer = random.nextInt(PRODUCERS);
        Batch last = latest[producer];
        if (last == null || (confirmedOffsets.containsKey(last) && random.nextInt(4) > 0)) {
            List<Write> writes = new ArrayList<>();
            for (int left = 1 + random.nextInt(3); left > 0; left--) {
                String value = String.valueOf(++lastValue);
                // Compaction would hide a second copy, unless no later record has its key.
                String key = random.nextInt(4) == 0 ? "only-" + value : "key-" + random.nextInt(3);
                writes.add(new Write(key, key.startsWith("key-") && random.nextInt(4) == 0 ? "" : value));
            }
            begin(producer, writes);
        }
        send(node, latest[producer]);
    }

    private void begin(int producer, List<Write> writes) {
        Batch last = latest[producer];
        latest[producer] = new Batch(producer, last == null ? 0 : last.sequence + last.writes.size(), writes);
        sent.add(latest[producer]);
    }

    private void send(SimulatedNode node, Batch batch) {
        String[] records = batch.writes.stream()
                .map(write -> write.key + "=" + write.value)
                .toArray(String[]::new);
        Partitions partitions = Partitions.of(node.session);
        partitions
                .append(partitions.find(NAME), 0, RawLog.batch(batch.producer, 0, batch.sequence, 0, records))
                .onSuccess(answer -> {
                    Long earlier = confirmedOffsets.putIfAbsent(batch, answer.offset());
                    boolean right = answer.verdict() == Verdict.STORED || answer.verdict() == Verdict.DUPLICATE;
                    if (!right || (earlier != null && earlier != answer.offset())) {
                        wrongAnswers.add(answer + " for " + batch + ", which was confirmed at " + earlier);
                    }
                });
    }

    void check(SimulatedNode node) {
        assertThat(wrongAnswers).as("answers to idempotent producers").isEmpty();
        NavigableMap<Long, Write> found = read(node);
        List<Write> values =
                found.values().stream().filter(write -> !write.isTombstone()).toList();
        assertThat(values).as("records that were produced once").doesNotHaveDuplicates();
        NavigableMap<Long, Write> confirmed = new TreeMap<>();
        List<Write> inDoubt = new ArrayList<>();
        for (Batch batch : sent) {
            Long offset = confirmedOffsets.get(batch);
            if (offset == null) {
                inDoubt.addAll(batch.writes);
                continue;
            }
            for (int i = 0; i < batch.writes.size(); i++) {
                assertThat(confirmed.put(offset + i, batch.writes.get(i)))
                        .as("another record at its offset")
                        .isNull();
            }
        }
        assertThat(found.entrySet().stream()
                        .filter(record -> confirmed.containsKey(record.getKey())
                                ? !confirmed.get(record.getKey()).equals(record.getValue())
                                : !inDoubt.contains(record.getValue())))
                .as("records that were invented or moved")
                .isEmpty();
        confirmed.forEach((offset, write) -> {
            if (found.containsKey(offset)) {
                return;
            }
            Write tombstone = new Write(write.key, "");
            assertThat(hasKey(found.tailMap(offset), write.key)
                            || confirmed.tailMap(offset).containsValue(tombstone)
                            || inDoubt.contains(tombstone))
                    .as("%s at %s was compacted only after it was replaced", write, offset)
                    .isTrue();
            assertThat(write.isTombstone()
                            && !hasKey(found.tailMap(offset), write.key)
                            && hasKey(found.headMap(offset), write.key))
                    .as("%s is back after its tombstone at %s went", write.key, offset)
                    .isFalse();
        });
    }

    /** On a node without faults. Once the segment that was being written is closed, each key must be left once at most. */
    void checkThatItCompacts(SimulatedNode node) {
        for (int i = 0; i < 2; i++) {
            node.publish(SimulatedNode.message("log://" + NAME, "x".repeat(SEGMENT_BYTES))
                    .key(new byte[] {(byte) i}));
        }
        // A pass that met a full disk is tried again after a minute.
        node.scheduler.jump(60_000);
        node.advance(Duration.ofSeconds(2));
        assertThat(read(node).values().stream().map(Write::key))
                .as("keys after compaction")
                .doesNotHaveDuplicates();
    }

    private static boolean hasKey(Map<Long, Write> records, String key) {
        return records.values().stream().anyMatch(write -> write.key.equals(key));
    }

    private static NavigableMap<Long, Write> read(SimulatedNode node) {
        Worker reader = node.follower(NAME + ";from=earliest", 1_000_000);
        NavigableMap<Long, Write> found = new TreeMap<>();
        for (int i = 0; i < reader.messages.size(); i++) {
            Message message = reader.messages.get(i);
            long offset = reader.deliveries.get(i).sequence();
            assertThat(found.ceilingKey(offset))
                    .as("an offset that was read before %s", offset)
                    .isNull();
            byte[] value = message.content().body();
            found.put(
                    offset, new Write(new String(message.key(), UTF_8), value == null ? "" : new String(value, UTF_8)));
        }
        return found;
    }
}
