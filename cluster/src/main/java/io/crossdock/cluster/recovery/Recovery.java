package io.crossdock.cluster.recovery;

import io.crossdock.cluster.ratis.Folders;
import io.crossdock.cluster.ratis.Replication;
import io.crossdock.cluster.ratis.StoppedReplica;
import io.crossdock.cluster.ratis.StoredLog;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.shard.Shard;
import io.vertx.core.Future;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the data folder of a stopped member into a single node's, from the most complete replicas that it and other
 * members' folders hold. That folder can then found a new cluster, which fences the members of the old one.
 *
 * <p>The first step fences the folders, and the last one removes the membership. Each step between can be repeated, so
 * after a crash no node starts on half the work, and the same command finishes it. Every method blocks.
 */
public final class Recovery implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    /** Where a group's best replica is. It holds nothing that was written after {@code lastWritten}. */
    public record Source(Path folder, StoredLog.Position end, Instant lastWritten) {}

    /**
     * What is left of the definitions or of one shard.
     *
     * @param found how many of the folders have a sound replica
     * @param source null if none has
     * @param damaged whether there is no source, but the first folder has files that a repair may save in part
     */
    public record Remains(String name, int found, @Nullable Source source, boolean damaged) {}

    /** The first is the one that is changed. */
    private final List<Survivor> survivors = new ArrayList<>();

    private final List<Remains> remains = new ArrayList<>();

    private Recovery() {}

    /** Locks and reads the folders, and changes no more than a start would. An exception's message is for the operator. */
    public static Recovery examine(Path data, List<Path> others) throws IOException {
        Recovery recovery = new Recovery();
        try {
            for (Path folder : Stream.concat(Stream.of(data), others.stream()).toList()) {
                recovery.add(Survivor.open(folder));
            }
            recovery.remains.add(recovery.examine(0));
            if (recovery.remains.get(0).source() == null) {
                throw new IOException("no folder has a sound replica of the definitions; restore a backup");
            }
            int shards = recovery.definitions().layout().shards();
            for (Survivor survivor : recovery.survivors) {
                shards = Math.max(shards, survivor.resources().folder().storedShards());
            }
            for (int group = 1; group <= shards; group++) {
                recovery.remains.add(recovery.examine(group));
            }
            return recovery;
        } catch (IOException | RuntimeException e) {
            recovery.close();
            throw e;
        }
    }

    private void add(Survivor survivor) throws IOException {
        survivors.add(survivor);
        if (!survivor.membership().clusterId().equals(own().membership().clusterId())) {
            throw new IOException(survivor.root() + " and " + own().root() + " hold the data of different clusters");
        }
    }

    private Remains examine(int group) {
        String name = group == 0 ? CatalogReplica.FOLDER : Shard.folder(group - 1);
        Source best = null;
        int found = 0;
        for (Survivor survivor : survivors) {
            try (StoppedReplica<?> replica = survivor.replica(group)) {
                StoredLog log = survivor.log(group);
                Source source = new Source(survivor.root(), replica.reach(log), log.lastWritten());
                found++;
                best = best == null || source.end().compareTo(best.end()) > 0 ? source : best;
            } catch (IOException e) {
                if (Files.exists(survivor.root().resolve(name))) {
                    LOG.warn("{} is of no use: {}", survivor.root().resolve(name), e.getMessage());
                }
            }
        }
        return new Remains(
                name, found, best, best == null && Files.exists(own().root().resolve(name)));
    }

    /** The definitions, and then each shard. */
    public List<Remains> remains() {
        return List.copyOf(remains);
    }

    /** The addresses of the queues and logs that have messages on each shard without a source, by the shard's name. */
    public Map<String, List<String>> lostDestinations() throws IOException {
        BrokerCatalog catalog = definitions();
        Map<String, List<String>> lost = new TreeMap<>();
        IntStream.range(0, remains.size() - 1)
                .filter(index -> remains.get(index + 1).source() == null)
                .forEach(index -> lost.put(
                        Shard.folder(index),
                        catalog
                                .describe(
                                        queue -> queue.shard() == index,
                                        log -> log.shards().contains(index))
                                .values()
                                .stream()
                                .sorted()
                                .toList()));
        return lost;
    }

    private BrokerCatalog definitions() throws IOException {
        Source source = remains.get(0).source();
        Survivor holder = survivors.stream()
                .filter(survivor -> source != null && survivor.root().equals(source.folder()))
                .findFirst()
                .orElseThrow();
        try (StoppedReplica<CatalogReplica> definitions = StoppedReplica.definitions(holder.resources(), false)) {
            return definitions.call(copy -> Future.succeededFuture(copy.catalog()));
        }
    }

    /** Does the work, and tells of each step once that is on the disk. */
    public void run(Consumer<String> progress) throws IOException {
        Fence.write(folder(), "its recovery was cut short; run the same 'crossdock cluster recover' again");
        for (Survivor other : survivors.subList(1, survivors.size())) {
            Fence.superseded(
                    other.resources().folder(), "'crossdock cluster recover' has taken its data into another folder");
        }
        progress.accept("fenced the old membership");
        for (int group = 0; group < remains.size(); group++) {
            Source source = remains.get(group).source();
            if (source != null) {
                complete(group, source, progress);
            }
        }
        alignDefinitions();
        Seed.setClusterId(folder(), Hello.successorOf(own().membership().clusterId()));
        progress.accept("chose a new cluster id");
        Folders.delete(own().root().resolve(Replication.FOLDER));
        progress.accept("deleted the Raft logs");
        folder().disk().delete(DataFolder.MEMBERSHIP);
        folder().disk().syncFolder(".");
        Fence.check(folder());
    }

    /** A replica is not synced as it goes, so acknowledged writes may be only in the Raft log beside it. */
    private void complete(int group, Source source, Consumer<String> progress) throws IOException {
        String name = remains.get(group).name();
        if (!source.folder().equals(own().root())) {
            // This folder's log may end in entries that were never committed, and those must not meet the other's
            // replica.
            Folders.delete(own().log(group).folder());
            Folders.replace(source.folder().resolve(name), own().root().resolve(name));
            progress.accept("copied " + name + " from " + source.folder());
        }
        try (StoppedReplica<?> replica = own().replica(group)) {
            replica.replay(new StoredLog(source.folder(), group));
        }
        progress.accept("applied the Raft log of " + name);
    }

    /**
     * A shard may be ahead of the definitions that are left. It would then wait for their version for ever, put old messages
     * into new queues with the same ids, and refuse new incarnations as retired.
     */
    private void alignDefinitions() throws IOException {
        long version = 0;
        long lastId = 0;
        long incarnation = 0;
        for (int index = 0; index < remains.size() - 1; index++) {
            if (remains.get(index + 1).source() != null) {
                try (StoppedReplica<Shard> replica = StoppedReplica.shard(own().resources(), index, false)) {
                    // Nothing writes to it, so this thread may read it.
                    Shard shard = replica.call(Future::succeededFuture);
                    version = Math.max(version, shard.sessions().catalogVersion);
                    lastId = Math.max(lastId, shard.highestId());
                    incarnation = Math.max(incarnation, shard.sessions().newestIncarnation());
                }
            }
        }
        DefinitionChange skipped = new DefinitionChange.Skipped(version, lastId);
        long newest = incarnation;
        try (StoppedReplica<CatalogReplica> definitions = StoppedReplica.definitions(own().resources(), false)) {
            definitions.call(copy -> Seed.store(copy, skipped).compose(stored -> Seed.dropMembers(copy, newest)));
        }
    }

    private Survivor own() {
        return survivors.get(0);
    }

    private DataFolder folder() {
        return own().resources().folder();
    }

    @Override
    public void close() throws IOException {
        for (Survivor survivor : survivors) {
            survivor.resources().close();
        }
    }
}
