package io.crossdock.core.engine.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Settings;
import io.crossdock.core.sim.Scheduler;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FairPoolTest {
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;
    private static final int LIMIT = 8 * MIB;

    private final Scheduler scheduler = new Scheduler(new Random(1), 1_000_000);
    private final Loop loop = scheduler.newLoop();
    private final MemoryBudget budget = new MemoryBudget(
            Settings.NONE.with(MemorySettings.INPUT, (long) LIMIT).with(MemorySettings.OUTPUT, (long) LIMIT),
            new Heap(256 * MIB, false));
    private final Map<String, String> evicted = new LinkedHashMap<>();

    private ClientMemory client(String name) {
        ClientMemory[] made = new ClientMemory[1];
        made[0] = budget.open(loop, "test", why -> {
            evicted.put(name, why.detail());
            made[0].close();
        });
        return made[0];
    }

    @Test
    void aBodyIsChargedOnceForAllItsReceivers() {
        byte[] body = new byte[MIB];
        List<Memory.Charge> charges = Stream.generate(() -> client("reader").holdOutput(body, MIB))
                .limit(100)
                .toList();
        assertThat(budget.output.usedBytes()).isBetween((long) MIB, MIB + 64L * KIB);
        charges.forEach(Memory.Charge::release);
        assertThat(budget.output.usedBytes()).isZero();
    }

    @Test
    void aSmallClientIsServedWhileLargeOnesWaitInOrder() {
        List<Future<OutputShare.Reservation>> large = Stream.generate(
                        () -> client("large").output().reserve(16 * MIB))
                .limit(3)
                .toList();
        scheduler.runUntilIdle();
        assertThat(large).extracting(Future::isComplete).containsExactly(true, false, false);
        assertThat(client("small").output().reserve(MIB).isComplete()).isTrue();

        large.get(0).result().release();
        scheduler.runUntilIdle();
        assertThat(large).extracting(Future::isComplete).containsExactly(true, true, false);
    }

    @Test
    void theClientThatHoldsMostAndMakesNoProgressGivesWay() {
        client("stalled and small").output().addUnsent(200 * KIB);
        client("stalled and large").output().addUnsent(4 * MIB);
        ClientMemory slow = client("slow");
        slow.output().addUnsent(2 * MIB);
        client("has the turn").output().reserve(16 * MIB);
        scheduler.advance(60_000);
        assertThat(evicted).as("nobody waits yet").isEmpty();

        slow.output().moved(64 * KIB);
        Future<?> wanted = client("healthy").output().reserve(MIB);
        scheduler.advance(1_000);
        assertThat(evicted).containsOnlyKeys("stalled and large");
        assertThat(evicted.get("stalled and large"))
                .contains("4096 KiB of limits.outputMemory (8MiB)", "limits.stallTimeout (5s)");
        assertThat(wanted.succeeded()).isTrue();
    }

    @Test
    void aReadOfAnySizeNeedsTheTurnEvenInAnIdlePool() {
        List<Future<BoundedRead<Integer>>> reads = Stream.generate(() -> BoundedRead.<Integer>run(
                        client("reader").output(),
                        MIB,
                        maxBytes -> maxBytes < 16 * MIB
                                ? Future.failedFuture(BoundedRead.tooSmall())
                                : Future.succeededFuture(maxBytes)))
                .limit(2)
                .toList();
        scheduler.runUntilIdle();
        assertThat(reads).filteredOn(Future::succeeded).hasSize(1);
    }

    @Test
    void onlyOutputThatDidNotWaitOverdrawsThePool() {
        for (String name : List.of("browser", "other browser")) {
            ClientMemory browser = client(name);
            browser.output().addGathered(16 * MIB);
            browser.holdOutput(new Object(), 8 * MIB);
        }
        scheduler.runUntilIdle();
        assertThat(evicted).isEmpty();

        client("subscriber").holdOutput(new Object(), 16 * MIB);
        scheduler.runUntilIdle();
        assertThat(evicted).containsOnlyKeys("subscriber");
    }

    @Test
    void publishesStayChargedUntilTheyAreConfirmedThoughTheirClientHasGone() {
        ClientMemory gone = client("gone");
        gone.holdInput(MIB);
        gone.input().addUnconfirmed(2 * MIB);
        gone.close();
        assertThat(budget.input.usedBytes()).isEqualTo(2 * MIB);
        gone.input().addUnconfirmed(-2 * MIB);
        assertThat(budget.input.usedBytes()).isZero();
    }

    /** Half-read messages fill the pool many times over, which would be a deadlock without the turn. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void sendersAllFinishWithinTheLimitAndOneMessage(long seed) {
        Random random = new Random(seed);
        List<Sender> senders = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            senders.add(new Sender(client("sender"), random));
        }
        senders.forEach(Sender::read);
        long peakBytes = 0;
        for (int step = 0; step < 10_000_000 && senders.stream().anyMatch(sender -> sender.messagesLeft > 0); step++) {
            if (!scheduler.step()) {
                scheduler.advance(1);
            }
            peakBytes = Math.max(peakBytes, budget.input.usedBytes());
        }
        scheduler.advance(100);
        assertThat(senders).allMatch(sender -> sender.messagesLeft == 0);
        assertThat(evicted).isEmpty();
        assertThat(peakBytes).isBetween(LIMIT / 2L, LIMIT + 4L * MIB + 50 * Sender.READ_BYTES);
        assertThat(budget.input.usedBytes()).isZero();
    }

    private final class Sender {
        static final int READ_BYTES = 16 * KIB;
        private final ClientMemory memory;
        private final Random random;
        int messagesLeft = 4;
        private int sizeBytes;
        private int readBytes;

        Sender(ClientMemory memory, Random random) {
            this.memory = memory;
            this.random = random;
        }

        void read() {
            sizeBytes = sizeBytes > 0 ? sizeBytes : READ_BYTES << random.nextInt(9);
            readBytes += READ_BYTES;
            memory.holdInput(READ_BYTES);
            if (readBytes == sizeBytes) {
                int published = sizeBytes;
                memory.input().addUnconfirmed(published);
                memory.holdInput(-published);
                loop.schedule(random.nextInt(5), () -> memory.input().addUnconfirmed(-published));
                readBytes = 0;
                sizeBytes = 0;
                messagesLeft--;
            }
            if (messagesLeft > 0) {
                memory.inputRoom().onSuccess(room -> loop.execute(this::read));
            }
        }
    }
}
