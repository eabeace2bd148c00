package io.crossdock.core.engine.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.sim.SimulatedNode;
import io.crossdock.core.sim.SimulatedStore;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Logs whose older segments are in the object store. */
class RemoteSegmentsTest {
    private static final LogSpec LOG = LogSpec.named("l").with(LogSettings.LOCAL_RETENTION_BYTES, 4_096L);
    private static final Duration MOMENT = Duration.ofSeconds(3);

    private SimulatedStore store = new SimulatedStore();
    private SimulatedNode node = start(1, LOG);
    private List<String> sent = new ArrayList<>();

    private SimulatedNode start(long seed, LogSpec log) {
        SimulatedNode.Setup setup = new SimulatedNode.Setup();
        setup.objects = store;
        SimulatedNode started = new SimulatedNode(seed, setup);
        started.define(log);
        return started;
    }

    private void append(int count, int sizeBytes) {
        for (int i = 0; i < count; i++) {
            sent.add(sent.size() + "x".repeat(sizeBytes));
            node.publish(
                    SimulatedNode.message("log://l", sent.get(sent.size() - 1)).timestampMillis(1_000L * sent.size()));
        }
    }

    private <T> T loaded(Future<T> read) {
        for (int waited = 0; waited < 2_000 && !read.isComplete(); waited++) {
            node.advance(Duration.ofMillis(5));
        }
        return node.await(read);
    }

    private List<String> replay() {
        List<String> bodies = new ArrayList<>();
        for (long next = 0; next < sent.size(); ) {
            LogPage page = loaded(node.session
                    .logs()
                    .read(LogQuery.of("l", new LogStart.Offset(next)).withPartition(0), 1_000));
            page.records().forEach(record -> bodies.add(SimulatedNode.body(record.message())));
            next = page.nextOffset();
        }
        return bodies;
    }

    private LogStatus.Partition partition() {
        return node.await(node.session.logs().describe("l")).partitions().get(0);
    }

    private ObjectStoreAdmin.Shard use(boolean takeOver) {
        LogRef log = Partitions.of(node.session).find("l");
        int shard = Partitions.of(node.session).shard(log, 0);
        return node.await(node.host(shard).leader().run(new LogCommand.UseObjectStore(takeOver), null));
    }

    @Test
    void aLongLogKeepsItsTailLocalAndIsReadWholeByOffsetAndByTime() {
        append(400, 100);
        append(1, 1_200_000);
        append(8, 300_000);
        append(60, 100);
        node.advance(MOMENT);
        node.restart();

        assertThat(partition().localBytes()).isBetween(4_096L, 6_000L);
        assertThat(node.disk.paths().stream().filter(path -> path.endsWith(".log")))
                .hasSizeLessThan(7);
        assertThat(replay()).isEqualTo(sent);
        assertThat(loaded(node.session.logs().locate("l", new LogStart.Time(123_500))))
                .containsExactly(123L);
        Partitions raw = Partitions.of(node.session);
        var from = new Partitions.Position(raw.find("l"), 0, 77, 1);
        Partitions.Slice slice = loaded(raw.fetch(List.of(from), new Partitions.Demand(true, 1, 1 << 20, 5_000)))
                .get(0);
        assertThat(slice.batches().get(0).getLong(slice.batches().get(0).position()))
                .isEqualTo(77);
    }

    @Test
    void aCrashAtAnyStepOfAnUploadLosesNothingAndLeavesNoOrphan() {
        int steps = 0;
        for (boolean more = true; more; steps++) {
            store = new SimulatedStore();
            node = start(steps, LOG.with(LogSettings.LOCAL_RETENTION_BYTES, 1L));
            sent = new ArrayList<>();
            append(3, 100);
            node.scheduler.jump(500);
            for (int step = 0; step < steps && more; step++) {
                more = node.scheduler.step();
            }
            if (steps % 2 == 0) {
                node.losePower();
            } else {
                node.kill();
            }

            assertThat(replay()).as("after %d steps", steps).isEqualTo(sent);
            node.advance(MOMENT);
            assertThat(use(false).problem()).isEmpty();
            assertThat(store.segments())
                    .as("after %d steps", steps)
                    .hasSize((int) use(false).objects())
                    .hasSize(2);
            assertThat(replay()).isEqualTo(sent);
        }
        assertThat(steps).isGreaterThan(40);
    }

    @Test
    void segmentsStayLocalWhileTheStoreFailsAndWhatArrivedUnconfirmedIsSwept() {
        node.advance(MOMENT);
        store.losesAnswers = true;
        append(100, 100);
        node.advance(MOMENT);
        assertThat(store.segments()).isNotEmpty();
        store.down = true;
        node.advance(MOMENT);

        assertThat(partition().localBytes()).isEqualTo(partition().sizeBytes());
        assertThat(use(false).problem()).contains("the store is down");
        assertThat(use(false).waitingBytes()).isGreaterThan(10_000);
        assertThat(replay()).isEqualTo(sent);

        store.down = false;
        store.losesAnswers = false;
        node.advance(Duration.ofMinutes(3));
        assertThat(use(false).problem()).isEmpty();
        assertThat(store.segments()).hasSize((int) use(false).objects());
        assertThat(replay()).isEqualTo(sent);
    }

    @Test
    void aDamagedSwappedOrMissingObjectIsAnErrorThatNamesIt() {
        append(100, 100);
        node.advance(MOMENT);
        String key = store.segments().stream()
                .filter(each -> each.contains("-0-0-"))
                .findAny()
                .orElseThrow();
        byte[] whole = store.objects.get(key);
        List<byte[]> damages = new ArrayList<>(
                Arrays.asList(null, Arrays.copyOf(whole, 100), store.objects.get(store.objects.higherKey(key))));
        for (int at = 0; at < whole.length; at += 37) {
            damages.add(whole.clone());
            damages.get(damages.size() - 1)[at] ^= 1;
        }
        for (byte[] damage : damages) {
            store.objects.compute(key, (same, old) -> damage);
            node.restart();
            assertThatThrownBy(this::replay).hasMessageContaining("store://" + key);
        }
        store.objects.put(key, whole);
        node.advance(MOMENT);
        assertThat(replay()).isEqualTo(sent);
    }

    @Test
    void anObjectThatIsLostWhileItsFileIsLocalIsUploadedAgain() {
        node.define(LogSpec.named("l").with(LogSettings.LOCAL_RETENTION, Duration.ofMinutes(1)));
        append(5, 100);
        node.advance(Duration.ofSeconds(20));
        assertThat(store.objects.remove(store.segments().get(0))).isNotNull();
        node.advance(Duration.ofMinutes(1));

        assertThat(partition().localBytes()).isZero();
        append(1, 100);
        assertThat(replay()).isEqualTo(sent);
    }

    @Test
    void retentionAndDeletionRemoveObjects() {
        append(200, 100);
        node.advance(MOMENT);
        node.define(LOG.with(LogSettings.RETENTION_BYTES, 16_000L));
        node.advance(MOMENT);

        assertThat(partition().sizeBytes()).isBetween(16_000L, 18_000L);
        assertThat(store.segments()).hasSize((int) use(false).objects());
        assertThat(replay()).isEqualTo(sent.subList((int) partition().startOffset(), sent.size()));
        assertThatThrownBy(() -> node.define(LOG.with(LogSettings.COMPACTED, true)))
                .hasMessageContaining("cannot be compacted");

        node.await(node.session.logs().delete("l"));
        node.advance(MOMENT);
        assertThat(store.segments()).isEmpty();
        assertThatThrownBy(() -> new SimulatedNode().define(LOG)).hasMessageContaining("set objectStore.url");
    }

    @Test
    void anotherBrokerChangesNothingInTheStoreUntilItClaimsIt() {
        append(100, 100);
        node.advance(MOMENT);
        SimulatedNode first = node;
        Set<String> before = Set.copyOf(store.objects.keySet());

        node = start(2, LOG);
        append(100, 100);
        node.advance(MOMENT);
        assertThat(use(false).problem()).contains("claimed by another broker");
        assertThat(store.objects.keySet()).isEqualTo(before);

        use(true);
        node.advance(MOMENT);
        assertThat(use(false).problem()).isEmpty();
        assertThat(store.segments()).hasSize((int) use(false).objects()).doesNotContainAnyElementsOf(before);
        node = first;
        node.advance(Duration.ofMinutes(2));
        assertThat(use(false).problem()).contains("claimed by another broker");
    }
}
