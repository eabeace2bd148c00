package io.crossdock.cluster.lifecycle;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.controller.LocalMember;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.discovery.Discovery;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.Shard;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Shows and changes the cluster for an operator. Any thread may use it. */
final class ClusterNodes implements Nodes {
    private static final Executor THREADS = Executors.newCachedThreadPool(Threads.named("cluster-status"));

    private final Network network;
    private final LocalMember member;
    private final Discovery discovery;
    private volatile Status recent = Status.UNKNOWN;

    ClusterNodes(Network network, LocalMember member, Discovery discovery) {
        this.network = network;
        this.member = member;
        this.discovery = discovery;
    }

    @Override
    public Future<Status> status(Loop from) {
        return Calls.offLoop(from, THREADS, this::survey);
    }

    @Override
    public Status recentStatus() {
        return recent;
    }

    /** Asks every node at once, so that their lags can be compared. It blocks until each has answered or timed out. */
    Status survey() {
        ClusterMetadata metadata = member.metadata();
        Map<Integer, Request.Report> reports = new ConcurrentHashMap<>();
        metadata.members().stream()
                .map(ClusterMetadata.Member::id)
                .map(id -> CompletableFuture.runAsync(
                        () -> member.control.inspect(id).ifPresent(report -> reports.put(id, report)), THREADS))
                .toList()
                .forEach(CompletableFuture::join);
        List<Member> nodes = metadata.members().stream()
                .map(node -> describe(node, reports.get(node.id())))
                .toList();
        List<Shard> shards = IntStream.range(0, metadata.placements().size())
                .mapToObj(group -> new ShardStatus(group, metadata.placements().get(group), reports)
                        .describe(member.replication.groups.get(group).name()))
                .toList();
        Status status = new Status(
                network.self().clusterName(), member.id(), metadata.replicas(), nodes, shards, discovery.totals());
        recent = status;
        return status;
    }

    /** Without a controller the metadata still shows leases that have ended, so the node's own word counts too. */
    private Member describe(ClusterMetadata.Member node, Request.@Nullable Report report) {
        return new Member(
                node.id(),
                node.address().toString(),
                node.settings().zone(),
                node.settings().replicas(),
                node.desiredState(),
                node.isServing() && (report == null || report.stage() != Request.Stage.WAITING),
                report != null,
                discovery.sharesLimitsWith(node.address()),
                !node.stores());
    }

    @Override
    public Future<Void> setDesiredState(Loop from, int node, Nodes.DesiredState desiredState) {
        return Calls.offLoop(from, THREADS, () -> {
                    try {
                        member.control.askController(new Request.SetDesiredState(node, desiredState));
                        return member.refresh();
                    } catch (IOException e) {
                        throw Refusal.unavailable(String.valueOf(e.getMessage()));
                    }
                })
                .mapEmpty();
    }
}
