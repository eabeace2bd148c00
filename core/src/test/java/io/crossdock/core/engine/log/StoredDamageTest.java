package io.crossdock.core.engine.log;

import static io.crossdock.core.sim.SimulatedNode.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.sim.SimulatedDisk;
import io.crossdock.core.sim.SimulatedNode;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/**
 * Flips a bit in, or cuts short, a file of a node that was stopped or killed, and reads everything back. Nothing may be
 * wrong, and nothing missing unless the file was named in an error or in the log. {@code -Ddamage.rounds} is for each kind.
 */
class StoredDamageTest {
    private static final int ROUNDS = Integer.getInteger("damage.rounds", 60);
    private static final List<String> QUEUES = List.of("backlog", "sparse", "late");
    private static final List<String> LOGS = List.of("plain", "compacted");

    private final Logger logger = (Logger) LoggerFactory.getLogger("io.crossdock");
    private final ListAppender<ILoggingEvent> logged = new ListAppender<>();
    private final List<String> errors = new ArrayList<>();
    private final SimulatedNode node = new SimulatedNode(1, setup());

    private static SimulatedNode.Setup setup() {
        SimulatedNode.Setup setup = new SimulatedNode.Setup();
        setup.regionBits = 14;
        return setup;
    }

    @BeforeEach
    void listen() {
        logged.start();
        logger.addAppender(logged);
        logger.setAdditive(false);
        logger.setLevel(Level.WARN);
    }

    @AfterEach
    void stopListening() {
        logger.detachAppender(logged);
        logger.setAdditive(true);
        logger.setLevel(null);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void damageIsSurvivedOrReportedAndNeverGivesAWrongMessage(boolean killed) {
        store();
        node.restart();
        Set<String> checkpointed = readAll();
        if (killed) {
            storeLate();
        }
        SimulatedDisk sound = node.disk.afterPowerCut(node.random);
        Set<String> all = readAll();
        assertThat(errors).isEmpty();
        Map<String, List<String>> kinds = sound.paths().stream()
                .filter(path -> !path.equals("reserve") && sound.bytes(path).length > 0)
                .collect(Collectors.groupingBy(StoredDamageTest::kind, TreeMap::new, Collectors.toList()));
        assertThat(kinds)
                .containsKeys(
                        "definitions checkpoint",
                        "definitions segment",
                        "shard checkpoint",
                        "shard segment",
                        "shard kept",
                        "shard spare",
                        "shard log");
        Random random = new Random(Long.getLong("damage.seed", 1));
        kinds.forEach((kind, paths) -> {
            int reported = 0;
            for (int round = 0; round < ROUNDS; round++) {
                String path = paths.get(random.nextInt(paths.size()));
                node.disk = sound.afterPowerCut(random);
                String damage = damage(path, random);
                Set<String> found = restartAndRead();
                assertThat(without(found, all)).as("wrong after %s", damage).isEmpty();
                if (isReported(path)) {
                    reported++;
                } else {
                    // Without a later write, nothing shows that the end of a journal had ever been synced.
                    boolean asIfTorn = killed && damage.startsWith("cut") && isNewestSegment(sound, path);
                    Set<String> due = asIfTorn ? checkpointed : all;
                    assertThat(without(due, found))
                            .as("lost after %s, with the errors %s", damage, errors)
                            .isEmpty();
                }
            }
            System.out.printf("%s, killed %s: %d of %d reported%n", kind, killed, reported, ROUNDS);
        });
    }

    @Test
    void definitionsThatLostTheirEndDoNotGiveOldMessagesToANewQueue() {
        node.publish("queue://first", "a");
        String path = "definitions/0000000000000001.segment";
        byte[] earlier = node.disk.bytes(path);
        node.publish("queue://second", "b");
        node.disk.put(path, earlier);
        assertThatThrownBy(node::kill).hasMessageContaining("the folder definitions is damaged");
    }

    @Test
    void whatKafkasChecksumLeavesOutIsCheckedToo() {
        storeLogs();
        node.restart();
        SimulatedDisk sound = node.disk.afterPowerCut(node.random);
        Set<String> all = readAll();
        for (String path :
                sound.paths().stream().filter(name -> name.endsWith(".log")).toList()) {
            // Kafka's checksum starts after these.
            for (int at : new int[] {0, 7, RecordBatch.LENGTH + 3, RecordBatch.LEADER_EPOCH + 3, RecordBatch.MAGIC}) {
                node.disk = sound.afterPowerCut(node.random);
                byte[] bytes = sound.bytes(path);
                bytes[at] ^= 1;
                node.disk.put(path, bytes);
                assertThat(without(restartAndRead(), all))
                        .as("byte %s of %s", at, path)
                        .isEmpty();
                assertThat(isReported(path))
                        .as("byte %s of %s is reported", at, path)
                        .isTrue();
            }
        }
    }

    private void store() {
        node.await(AdminSession.of(node.session)
                .users()
                .defineRole(new RoleSpec("role", List.of("queue://a"), List.of(), List.of(), UserSpec.Source.API)));
        node.await(node.session.state().write(List.of(StateChange.put("group", "key", "value".getBytes(UTF_8)))));
        node.publish(message("topic://t/retained", "retained").retain(true));
        Transaction branch = node.session.begin();
        branch.publish(message("queue://sparse", "prepared").build());
        node.await(branch.prepare("branch"));
        // More than a page of the index, which is then stored too.
        node.publish("queue://backlog", SimulatedNode.numbers(1_030));
        for (int i = 0; i < 200; i++) {
            node.publish(message("queue://sparse", i + "x".repeat(500))
                    .expiresAtMillis(i % 20 == 0 ? 0 : node.nowMillis() + 1_000));
        }
        storeLogs();
    }

    private void storeLogs() {
        node.define(LogSpec.named("plain").with(LogSettings.SEGMENT_BYTES, 512L));
        node.define(
                LogSpec.named("compacted").with(LogSettings.SEGMENT_BYTES, 512L).with(LogSettings.COMPACTED, true));
        for (int i = 0; i < 20; i++) {
            for (String log : LOGS) {
                node.publish(message("log://" + log, "record " + i)
                        .key(new byte[] {(byte) (i % 3 == 1 ? i : 0)})
                        .timestampMillis(1_000 + i));
            }
        }
        node.advance(Duration.ofMinutes(1));
        assertThat(node.follower("compacted;from=earliest", 100).messages).hasSizeBetween(8, 15);
    }

    /** Each journal ends in a write that does not matter, since damage to that one passes for a torn write. */
    private void storeLate() {
        node.publish("queue://late", "a");
        node.publish("queue://late", "b");
        node.publish("log://plain", "late");
        node.publish(message("topic://t/late", "late").retain(true));
        for (int i = 0; i < 8; i++) {
            node.publish("queue://last-" + i, "last");
        }
    }

    private static String kind(String path) {
        return path.replaceAll("(-\\d)?/(.*\\.)?", " ");
    }

    private static boolean isNewestSegment(SimulatedDisk disk, String path) {
        return path.endsWith(".segment")
                && disk.paths().stream()
                        .noneMatch(other -> other.endsWith(".segment")
                                && other.startsWith(path.substring(0, path.indexOf('/')))
                                && other.compareTo(path) > 0);
    }

    private String damage(String path, Random random) {
        byte[] bytes = node.disk.bytes(path);
        int at = random.nextInt(bytes.length);
        boolean cut = random.nextInt(4) == 0;
        int bit = random.nextInt(Byte.SIZE);
        bytes[at] ^= (byte) (1 << bit);
        node.disk.put(path, cut ? Arrays.copyOf(bytes, at) : bytes);
        return (cut ? "cutting" : "flipping bit " + bit) + " at " + at + " of " + path;
    }

    private boolean isReported(String path) {
        return Stream.concat(errors.stream(), logged.list.stream().map(ILoggingEvent::getFormattedMessage))
                .anyMatch(text -> text.contains(path + " is damaged")
                        || (path.startsWith("definitions") && text.contains("definitions is damaged")));
    }

    private static List<String> without(Set<String> some, Set<String> others) {
        return some.stream().filter(fact -> !others.contains(fact)).limit(5).toList();
    }

    private Set<String> restartAndRead() {
        errors.clear();
        logged.list.clear();
        try {
            node.kill();
        } catch (UncheckedIOException refused) {
            assertThat(refused).hasCauseInstanceOf(Corruption.class);
            errors.add(refused.getMessage());
            return Set.of();
        }
        return readAll();
    }

    /** All that clients can see, each fact with its place. */
    private Set<String> readAll() {
        Set<String> facts = new TreeSet<>();
        AdminSession.of(node.session).users().roles().forEach(role -> facts.add(role.toString()));
        node.await(node.session.preparedBranches()).forEach(facts::add);
        node.await(node.session.state().read("group"))
                .forEach((key, value) -> facts.add(key + "=" + new String(value, UTF_8)));
        LiveSubscriber live = node.session.live((message, matched) -> facts.add(describe(message)));
        Subscription retained = Subscription.of(TopicFilter.parse("t/#"));
        live.subscribe(retained);
        node.await(live.replayRetained(retained));
        QUEUES.stream()
                .filter(queue -> node.session.queues().find(queue) != null)
                .forEach(queue -> attempt(() -> node.await(node.session.queues().browse(queue, -1, 2_000, null))
                        .forEach(queued -> facts.add(queue + " " + queued.id() + " " + describe(queued.message())))));
        for (String log : LOGS) {
            for (int from = 0; from < 21; from += 5) {
                readLog(log, from, facts);
            }
        }
        return facts;
    }

    private void readLog(String log, int from, Set<String> facts) {
        attempt(() -> {
            LogPage page = new LogPage(List.of(), from, Long.MAX_VALUE);
            while (page.nextOffset() < page.endOffset()) {
                page = node.await(
                        node.session.logs().read(LogQuery.parse(log + ";partition=0;from=" + page.nextOffset(), 0), 3));
                page.records()
                        .forEach(record -> facts.add(
                                log + " from " + from + " at " + record.offset() + " " + describe(record.message())));
            }
        });
        attempt(() -> {
            Partitions partitions = Partitions.of(node.session);
            node.await(partitions.offsetAt(partitions.find(log), 0, 1_000 + Math.min(from, 19)))
                    .ifPresent(found -> facts.add(log + " by time " + from + " " + found));
        });
    }

    private void attempt(Runnable reading) {
        try {
            reading.run();
        } catch (Refusal refusal) {
            errors.add(refusal.detail());
        }
    }

    private static String describe(Message message) {
        return message.address() + " " + Arrays.toString(message.key()) + " " + message.timestampMillis() + " "
                + SimulatedNode.body(message);
    }
}
