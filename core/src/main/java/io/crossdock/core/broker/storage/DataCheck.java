package io.crossdock.core.broker.storage;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Text;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.journal.JournalDamage;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.log.store.LogChange;
import io.crossdock.core.engine.log.store.LogDamage;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.ShardInspection;
import io.crossdock.core.engine.shard.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads all that a stopped node stores, and on request sets aside what is damaged. It blocks. */
public final class DataCheck {
    /**
     * One piece of damage.
     *
     * @param remedy what can be done about it
     */
    public record Finding(String damage, String loss, Remedy remedy) {}

    /** What can be done, or has been. */
    public enum Remedy {
        REPAIRABLE,
        SET_ASIDE,
        PASSED_OVER,
        RESTORE
    }

    private static final int MAX_LISTED_MESSAGES = 5;

    private final DataFolder folder;
    private final Storage storage;
    private final TurnLoop loop;
    private final boolean repair;
    private final Path aside;
    private final List<Finding> findings = new ArrayList<>();
    private final Map<Long, String> names = new HashMap<>();

    public DataCheck(DataFolder folder, Storage storage, TurnLoop loop, boolean repair) {
        this.folder = folder;
        this.storage = storage;
        this.loop = loop;
        this.repair = repair;
        aside = folder.root().resolve("damaged").resolve(Long.toString(System.currentTimeMillis()));
    }

    public List<Finding> run() throws IOException {
        if (repair && Files.exists(folder.root().resolve(DataFolder.MEMBERSHIP))) {
            throw new IOException("it belongs to a node of a cluster, which gets what is damaged from the other nodes");
        }
        BrokerCatalog catalog;
        try (CatalogReplica definitions = storage.newCatalog(loop)) {
            definitions.replica().recover();
            catalog = definitions.catalog();
        } catch (Corruption damage) {
            return List.of(lostDefinitions(damage));
        }
        catalog.describe(queue -> true, log -> true).forEach((id, name) -> names.put(id, Text.quote(name)));
        catalog.foundWith(folder.format().shards());
        for (int index = 0; index < catalog.layout().shards(); index++) {
            if (!check(index, catalog) && repair && !check(index, catalog)) {
                throw new IOException(Shard.folder(index) + " is still damaged; run this again");
            }
        }
        return findings;
    }

    /**
     * Without the later definitions their ids would be given out again, and old messages would turn up in new queues.
     */
    private static Finding lostDefinitions(Corruption damage) {
        return new Finding(
                String.valueOf(damage.getMessage()),
                "the definitions, without which no message can be placed",
                Remedy.RESTORE);
    }

    /** A cluster node's shards may be ahead of its definitions. */
    private void checkDefined(ShardInspection shard, BrokerCatalog catalog) {
        try {
            if (!Files.exists(folder.root().resolve(DataFolder.MEMBERSHIP))) {
                shard.checkDefined(catalog.lastId());
            }
        } catch (Corruption damage) {
            findings.add(lostDefinitions(damage));
        }
    }

    /** Returns false if its journal cannot be replayed. */
    private boolean check(int index, BrokerCatalog catalog) throws IOException {
        try (ShardInspection shard = new ShardInspection(index, loop, storage)) {
            Corruption damage = shard.recover();
            if (damage == null) {
                checkDefined(shard, catalog);
                checkMessages(shard.damagedMessages());
                for (LogDamage stretch : shard.damagedLogs()) {
                    loseRecords(stretch);
                }
                return true;
            }
            JournalDamage journal = shard.journal(folder.format().salt());
            if (journal.isInTail(damage)) {
                loseTail(shard, journal, damage);
            } else {
                loseShard(index, catalog, damage);
            }
            return false;
        }
    }

    private void checkMessages(List<String> problems) {
        if (!problems.isEmpty()) {
            findings.add(new Finding(
                    problems.stream().limit(MAX_LISTED_MESSAGES).collect(Collectors.joining("; ")),
                    problems.size() + " of the queued or retained messages",
                    Remedy.PASSED_OVER));
        }
    }

    private void loseRecords(LogDamage stretch) throws IOException {
        if (repair) {
            keepCopy(stretch.path());
            stretch.fill(folder.disk());
        }
        found(
                stretch.path() + " is damaged for " + stretch.sizeBytes() + " bytes from offset " + stretch.position(),
                "offsets " + stretch.fromOffset() + " to " + (stretch.toOffset() - 1) + " in partition "
                        + stretch.partition().index() + " of "
                        + name(stretch.partition().logId()));
    }

    private void loseTail(ShardInspection shard, JournalDamage journal, Corruption damage) throws IOException {
        Map<String, Long> counts = new TreeMap<>();
        journal.readTail(
                damage, payload -> describe(shard.decode(payload)).forEach(what -> counts.merge(what, 1L, Long::sum)));
        if (repair) {
            for (String path : journal.tail(damage).values()) {
                keepCopy(path);
            }
            journal.cutTail(damage);
        }
        found(
                String.valueOf(damage.getMessage()),
                "the damaged write, and the later ones of its shard"
                        + counts.entrySet().stream()
                                .map(count -> "; " + count.getKey() + ": " + count.getValue())
                                .collect(Collectors.joining()));
    }

    private Stream<String> describe(JournalRecord record) {
        if (record instanceof QueueChange.Enqueued enqueued) {
            return enqueued.targets().stream().map(target -> "messages for " + name(target.queueId()));
        }
        return Stream.of(
                record instanceof LogChange.Appended appended
                        ? "batches for " + name(appended.partition().logId())
                        : "settlements and other changes");
    }

    private void loseShard(int index, BrokerCatalog catalog, Corruption damage) throws IOException {
        if (repair) {
            Files.createDirectories(aside);
            Files.move(folder.root().resolve(Shard.folder(index)), aside.resolve(Shard.folder(index)));
            folder.disk().syncFolder(".");
        }
        Stream<String> queues = catalog.describe(queue -> queue.shard() == index, log -> false).keySet().stream()
                .map(id -> "; the messages of " + name(id));
        Stream<String> logs = catalog
                .describe(queue -> false, log -> log.shards().contains(index))
                .keySet()
                .stream()
                .map(id -> "; partitions of " + name(id));
        String lost = "all of " + Shard.folder(index) + ", with its retained messages, sessions and offsets"
                + Stream.concat(queues, logs).sorted().collect(Collectors.joining());
        found(String.valueOf(damage.getMessage()), lost);
    }

    private void keepCopy(String path) throws IOException {
        Path copy = aside.resolve(path);
        if (Files.exists(folder.root().resolve(path)) && !Files.exists(copy)) {
            Files.createDirectories(requireNonNull(copy.getParent()));
            Files.copy(folder.root().resolve(path), copy);
        }
    }

    private void found(String damage, String loss) {
        findings.add(new Finding(damage, loss, repair ? Remedy.SET_ASIDE : Remedy.REPAIRABLE));
    }

    private String name(long id) {
        return names.getOrDefault(id, "one that has been deleted");
    }
}
