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
import io.crossdock.api.Reason;
import io.crossdock.api.StateChange;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Appended;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.api.log.Partitions.Verdict;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.Worker;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RawBatchTest {
    private final RawLog log = RawLog.start(1, LogSpec.named("l").with(LogSettings.PRODUCER_EXPIRY, ofSeconds(60)));
    private final SimulatedNode node = log.node();

    static LongStream seeds() {
        return LongStream.range(0, 40);
    }

    @Test
    void aBatchIsFetchedAsItCameFromMemoryAndFromItsFile() {
        Future<Slice> waiting = log.fetching(0, 1, 60_000);
        node.settle();
        assertThat(waiting.isComplete()).isFalse();
        byte[] sent = batch(-1, -1, -1, 1, "a=1", "b=2");

        log.append(sent.clone());

        assertThat(waiting.result().batches()).containsExactly(ByteBuffer.wrap(sent));
        node.losePower();
        assertThat(node.await(log.fetching(1, 1, 0)).batches()).containsExactly(ByteBuffer.wrap(sent));
        assertThat(log.committed(0)).containsExactly("0:a=1", "1:b=2");
    }

    @Test
    void aFetchWaitsForItsMinimumOrItsTimeOrTheLogsEnd() {
        Future<Slice> greedy = log.fetching(0, 10_000, 5_000);
        log.put("a=1");
        node.advance(ofSeconds(4));
        assertThat(greedy.isComplete()).isFalse();
        node.advance(ofSeconds(1));
        assertThat(greedy.result().batches()).hasSize(1);

        Future<Slice> orphan = log.fetching(1, 1, 60_000);
        node.await(node.session.logs().delete("l"));
        assertThat(orphan.result().refusal().reason()).isEqualTo(Reason.GONE);
    }

    @Test
    void pendingBatchesCountForSequencesAndRepeatsAndKeepTheirOrder() {
        List<Future<Appended>> sent = List.of(
                log.appending(0, batch(7, 0, 0, 1, "a=1")),
                log.appending(0, batch(7, 0, 1, 0, "b=1")),
                log.appending(0, batch(7, 0, 1, 0, "b=1")),
                log.appending(0, batch(7, 0, 3, 0, "gap=1")));

        assertThat(node.await(Calls.all(sent)))
                .map(appended -> appended.verdict() + " " + appended.offset())
                .containsExactly("STORED 0", "STORED 1", "DUPLICATE 1", "OUT_OF_SEQUENCE -1");
    }

    @Test
    void fiveBatchesAndTheEpochAreRememberedUntilTheProducerExpires() {
        IntStream.range(0, 6).forEach(sequence -> log.append(batch(7, 3, sequence, 0, "k=v")));
        node.restart();

        assertThat(log.append(batch(7, 3, 1, 0, "k=v"))).isEqualTo(new Appended(Verdict.DUPLICATE, 1, -1, "", 0));
        assertThat(log.append(batch(7, 3, 0, 0, "k=v"))).isEqualTo(new Appended(Verdict.DUPLICATE, -1, -1, "", 0));
        assertThat(log.append(batch(7, 3, 7, 0, "k=v")).verdict()).isEqualTo(Verdict.OUT_OF_SEQUENCE);
        assertThat(log.append(batch(7, 2, 6, 0, "k=v")).verdict()).isEqualTo(Verdict.FENCED);
        assertThat(log.append(batch(7, 4, 6, 0, "k=v")).verdict()).isEqualTo(Verdict.OUT_OF_SEQUENCE);
        node.advance(ofSeconds(61));
        assertThat(log.append(batch(7, 3, 99, 0, "k=v")).verdict()).isEqualTo(Verdict.STORED);
        assertThat(log.append(batch(7, 3, 98, 0, "k=v")).verdict()).isEqualTo(Verdict.OUT_OF_SEQUENCE);
    }

    @Test
    void readersSeeNeitherAbortedNorOpenTransactions() {
        Worker follower = node.follower("l", 100);
        log.mark(1, 0, BEGIN);
        log.mark(2, 0, BEGIN);
        log.append(batch(1, 0, 0, TRANSACTIONAL, "k=aborted"));
        log.append(batch(2, 0, 0, TRANSACTIONAL, "k=committed"));
        log.put("k=plain");
        log.mark(1, 0, ABORT);
        assertThat(follower.received()).isEmpty();
        assertThat(log.append(batch(1, 0, 1, TRANSACTIONAL, "k=late")).verdict())
                .isEqualTo(Verdict.WRONG_TRANSACTION_STATE);

        node.advance(ofSeconds(90));
        node.restart();
        assertThat(log.bounds()).isEqualTo(new Partitions.Bounds(0, 1, 4));
        follower = node.follower("l", 100);
        log.mark(2, 0, COMMIT);

        assertThat(follower.received()).containsExactly("committed", "plain");
        assertThat(log.committed(0)).containsExactly("1:k=committed", "2:k=plain");
        assertThat(node.await(log.fetching(0, 1, 0)).aborted()).containsExactly(new Partitions.Aborted(1, 0));
        assertThat(node.await(log.fetching(4, 1, 0)).aborted()).isEmpty();
    }

    @Test
    void recordsAreDeletedInTheMiddleOfABatch() {
        log.put("a=1", "b=2", "c=3");

        node.await(log.partitions().deleteBefore(log.ref(), 0, 2));
        node.losePower();

        assertThat(log.committed(0)).containsExactly("2:c=3");
        assertThat(node.await(log.partitions().offsetAt(log.ref(), 0, 0))).contains(new Partitions.TimedOffset(2, 1));
        assertThat(node.await(log.fetching(1, 1, 0)).refusal().reason()).isEqualTo(Reason.OUT_OF_RANGE);
    }

    @Test
    void aBatchWaitsWhileTheDiskIsLow() {
        node.disk.capacityBytes = node.disk.usedBytes() + SimulatedNode.MIN_FREE_BYTES / 2;
        node.advance(ofSeconds(1));

        Future<Appended> held = log.appending(0, batch(-1, -1, -1, 0, "a=1"));
        node.advance(ofSeconds(1));
        assertThat(held.isComplete()).isFalse();
        node.disk.capacityBytes = 1L << 30;
        node.advance(ofSeconds(1));

        assertThat(held.result().verdict()).isEqualTo(Verdict.STORED);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aProducerThatRetriesThroughPowerCutsStoresEachBatchOnce(long seed) {
        RawLog cut = RawLog.start(seed, LogSpec.named("l").with(LogSettings.SEGMENT_BYTES, 20_000L));
        IntFunction<String> record = sequence -> "k=" + sequence + "x".repeat(sequence % 5 == 0 ? 70_000 : 10);
        AtomicInteger acknowledged = new AtomicInteger();
        while (acknowledged.get() < 24) {
            cut.losePowerDuring(30, () -> {
                int first = acknowledged.get();
                for (int sequence = first; sequence < first + 4; sequence++) {
                    cut.appending(0, batch(7, 0, sequence, sequence % 2, record.apply(sequence)))
                            .onSuccess(appended ->
                                    acknowledged.compareAndSet((int) appended.offset(), (int) appended.offset() + 1));
                }
                cut.node().advance(ofSeconds(cut.node().random.nextInt(2) * 6L));
            });
        }

        List<String> stored = cut.committed(0);
        assertThat(stored).hasSizeGreaterThanOrEqualTo(acknowledged.get());
        assertThat(stored)
                .isEqualTo(IntStream.range(0, stored.size())
                        .mapToObj(i -> i + ":" + record.apply(i))
                        .toList());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void markersAndStateCommitTogetherOrNotAtAll(long seed) {
        RawLog cut = RawLog.start(seed, LogSpec.named("l").with(LogSettings.PARTITIONS, 2));
        cut.mark(1, 0, BEGIN);
        cut.append(batch(1, 0, 0, TRANSACTIONAL, "k=v"));
        cut.node().await(cut.appending(1, batch(1, 0, 0, TRANSACTIONAL, "k=v")));
        Future<Void> commit = cut.marking(1, 0, COMMIT, StateChange.put("g", "offset", new byte[1]));

        cut.losePowerDuring(9, cut.node()::settle);

        int stored = cut.node().await(cut.node().session.state().read("g")).size();
        assertThat(stored).isGreaterThanOrEqualTo(commit.succeeded() ? 1 : 0);
        assertThat(cut.committed(0)).hasSize(stored);
        assertThat(cut.committed(1)).hasSize(stored);
    }
}
