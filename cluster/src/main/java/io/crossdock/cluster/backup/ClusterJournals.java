package io.crossdock.cluster.backup;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.controller.LocalMember;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.storage.Journals;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The journals of a cluster: each shard's on its leader, and the definitions' on this node. Every leader is paused before any
 * goes on, as for a {@link ClusterSnapshot}, but for no longer than a round trip. The definitions are read within that pause,
 * so they hold all that the shards rely on, and nothing that came of the shards' later work.
 */
final class ClusterJournals implements Journals {
    private static final long CATCH_UP_MILLIS = 20;

    /** Finds the shards that each node leads. It blocks. */
    @FunctionalInterface
    interface Leaders {
        Map<Integer, Set<Integer>> find() throws IOException;
    }

    private record Definitions(long position, long version, int shards) {}

    private final String clusterId;
    private final LocalMember member;
    private final BackupService service;
    private final Leaders leaders;
    private volatile Map<Integer, Set<Integer>> lastLeaders = Map.of();

    ClusterJournals(String clusterId, LocalMember member, BackupService service, Leaders leaders) {
        this.clusterId = clusterId;
        this.member = member;
        this.service = service;
        this.leaders = leaders;
    }

    @Override
    public String history() {
        return clusterId;
    }

    private CatalogReplica definitions() {
        CatalogReplica copy = member.replication.definitions.copy();
        if (copy == null) {
            throw Refusal.unavailable("this node is copying the definitions");
        }
        return copy;
    }

    private <T> T await(Supplier<Future<T>> work) throws IOException {
        return Threads.await(service.loop, 2L * BackupService.TIMEOUT_MILLIS, work);
    }

    private Future<List<Map<Integer, BackupRequest.Paused>>> pause(
            Map<Integer, Set<Integer>> byLeader, String id, List<Long> positions, boolean onlyKeep) {
        return Calls.map(
                byLeader.entrySet(),
                led -> service.ask(
                        led.getKey(),
                        new BackupRequest.Pause(
                                id,
                                led.getValue().stream()
                                        .collect(Collectors.toMap(
                                                shard -> shard, shard -> Journals.at(positions, shard + 1))),
                                onlyKeep)));
    }

    @Override
    public void keep(List<Long> positions) throws IOException {
        Replica<?> replica = definitions().replica();
        replica.loop().execute(() -> replica.tail.keepFrom(Journals.at(positions, 0)));
        Map<Integer, Set<Integer>> byLeader = leaders.find();
        await(() -> pause(byLeader, "", positions, true));
        lastLeaders = byLeader;
    }

    @Override
    public Cut cut(List<Long> positions) throws IOException {
        // This also shows that every leader answers, before any is paused to wait for the others.
        keep(positions);
        long acknowledged = member.control.askController(new Request.Read()).version();
        Map<Integer, Set<Integer>> byLeader = lastLeaders;
        String id = UUID.randomUUID().toString();
        Map<Integer, BackupRequest.Paused> shards = new TreeMap<>();
        Definitions definitions = await(() -> pause(byLeader, id, positions, false)
                .compose(answers -> {
                    answers.forEach(shards::putAll);
                    long needed = shards.values().stream()
                            .mapToLong(BackupRequest.Paused::catalogVersion)
                            .reduce(acknowledged, Math::max);
                    return readDefinitions(needed, service.loop.steadyMillis() + CATCH_UP_MILLIS);
                })
                .transform(read -> Calls.map(byLeader.keySet(), node -> service.ask(node, new BackupRequest.Resume(id)))
                        .transform(resumed -> read.failed() || resumed.failed()
                                ? Future.failedFuture(read.failed() ? read.cause() : resumed.cause())
                                : Future.succeededFuture(read.result()))));
        if (definitions.shards() > shards.size()) {
            throw new IOException("a shard is being added");
        }
        return new Cut(
                Stream.concat(
                                Stream.of(definitions.position()),
                                shards.values().stream().map(BackupRequest.Paused::position))
                        .toList(),
                shards.values().stream()
                        .mapToLong(BackupRequest.Paused::messagesBehind)
                        .sum());
    }

    private Future<Definitions> readDefinitions(long version, long deadlineMillis) {
        CatalogReplica copy = definitions();
        return Calls.get(
                        service.loop,
                        copy.replica().loop(),
                        () -> new Definitions(
                                copy.replica().tail.endPosition(),
                                copy.catalog().version(),
                                copy.catalog().layout().shards()))
                .compose(read -> {
                    if (read.version() >= version) {
                        return Future.succeededFuture(read);
                    } else if (service.loop.steadyMillis() >= deadlineMillis) {
                        throw Refusal.unavailable("this node is behind with the definitions");
                    }
                    return Calls.after(service.loop, 1).compose(later -> readDefinitions(version, deadlineMillis));
                });
    }

    @Override
    public ByteBuf read(int journal, long fromPosition, long toPosition) throws IOException {
        if (journal == 0) {
            return definitions().replica().tail.read(fromPosition, toPosition);
        }
        int node = lastLeaders.entrySet().stream()
                .filter(led -> led.getValue().contains(journal - 1))
                .findAny()
                .orElseThrow()
                .getKey();
        return Unpooled.wrappedBuffer(await(
                () -> service.ask(node, new BackupRequest.ReadJournal("", journal - 1, fromPosition, toPosition))));
    }

    /** A node that is admitted later has the definitions that keep it from serving. */
    @Override
    public boolean hasStoodDown() throws IOException {
        List<ClusterMetadata.Member> serving = member.refresh().serving();
        return !await(() -> Calls.map(serving, node -> service.ask(node.id(), new BackupRequest.HasStoodDown(""))))
                .contains(false);
    }
}
