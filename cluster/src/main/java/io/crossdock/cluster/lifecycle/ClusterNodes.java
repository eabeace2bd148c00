package io.crossdock.cluster.lifecycle;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.controller.LocalMember;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.discovery.Discovery;
import io.crossdock.cluster.ratis.Group;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** Shows and changes the cluster for an operator. A status asks every node at once. */
record ClusterNodes(Network network, LocalMember member, Discovery discovery) implements Nodes {
    private static final Executor THREADS = task -> Threads.start("cluster-status", task);

    @Override
    public Future<Status> status(Loop from) {
        ClusterMetadata metadata = member.metadata();
        Map<Integer, Request.Report> reports = new ConcurrentHashMap<>();
        List<Future<Optional<Request.Report>>> asked = metadata.members().stream()
                .map(ClusterMetadata.Member::id)
                .map(id -> Calls.offLoop(
                        from, THREADS, () -> member.control.inspect(id).map(report -> reports.put(id, report))))
                .toList();
        return Calls.all(asked).map(all -> status(metadata, reports));
    }

    private Status status(ClusterMetadata metadata, Map<Integer, Request.Report> reports) {
        int steward =
                metadata.serving().isEmpty() ? 0 : metadata.serving().get(0).id();
        List<Member> nodes = metadata.members().stream()
                .map(node -> new Member(
                        node.id(),
                        node.address().toString(),
                        node.desiredState(),
                        node.isServing(),
                        reports.containsKey(node.id())))
                .toList();
        List<Shard> shards = member.replication.groups.stream()
                .map(group -> describe(group, metadata.placements().get(group.number()), reports))
                .toList();
        return new Status(network.self().clusterName(), member.id(), steward, nodes, shards, discovery.totals());
    }

    private static Nodes.Shard describe(
            Group<?> group, ClusterMetadata.Placement placement, Map<Integer, Request.Report> reports) {
        Map<Integer, Long> applied = new TreeMap<>();
        for (int node : placement.holders()) {
            Request.Report report = reports.get(node);
            applied.put(node, report == null ? -1 : report.applied().getOrDefault(group.number(), -1L));
        }
        long newest = Collections.max(applied.values());
        int leader = reports.keySet().stream()
                .filter(node -> requireNonNull(reports.get(node)).leading().contains(group.number()))
                .max(Comparator.comparing(node -> applied.getOrDefault(node, -1L)))
                .orElse(0);
        List<Copy> copies = new ArrayList<>();
        applied.forEach((node, index) -> copies.add(new Copy(node, index < 0 ? -1 : newest - index)));
        return new Shard(group.name(), leader, !placement.isSettled(), copies);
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
