package io.crossdock.cluster;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Nodes;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.members.Directory;
import io.crossdock.cluster.members.LocalMember;
import io.crossdock.cluster.members.Request;
import io.crossdock.cluster.net.Network;
import io.crossdock.cluster.net.Threads;
import io.crossdock.cluster.raft.Group;
import io.crossdock.core.loop.Calls;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** Answers the operator, by asking every node at once. */
record ClusterNodes(Network network, LocalMember member, Neighbourhood neighbourhood) implements Nodes {
    private static final Executor THREADS = task -> Threads.start("cluster-status", task);

    @Override
    public Future<Status> status(Loop from) {
        Directory directory = member.directory();
        Map<Integer, Request.Report> reports = new ConcurrentHashMap<>();
        return Calls.all(directory.members().stream()
                        .map(node -> Calls.offLoop(
                                from,
                                THREADS,
                                () -> member.control.inspect(node.id()).map(report -> reports.put(node.id(), report))))
                        .toList())
                .map(asked -> new Nodes.Status(
                        network.self().clusterName(),
                        member.id(),
                        directory.serving().stream()
                                .map(Directory.Member::id)
                                .findFirst()
                                .orElse(0),
                        directory.members().stream()
                                .map(node -> new Nodes.Member(
                                        node.id(),
                                        node.address().toString(),
                                        node.wish(),
                                        node.presence() != 0,
                                        reports.containsKey(node.id())))
                                .toList(),
                        member.replication.groups.stream()
                                .map(group -> describe(group, directory.places().get(group.number()), reports))
                                .toList(),
                        neighbourhood.totals()));
    }

    private static Nodes.Shard describe(Group<?> group, Directory.Place place, Map<Integer, Request.Report> reports) {
        Map<Integer, Long> applied = new TreeMap<>();
        place.holders()
                .forEach(node -> applied.put(
                        node,
                        Optional.ofNullable(reports.get(node))
                                .map(report -> report.applied().get(group.number()))
                                .orElse(-1L)));
        long newest = Collections.max(applied.values());
        int leader = reports.keySet().stream()
                .filter(node -> requireNonNull(reports.get(node)).leading().contains(group.number()))
                .max(Comparator.comparing(node -> applied.getOrDefault(node, -1L)))
                .orElse(0);
        return new Nodes.Shard(
                group.name(),
                leader,
                !place.isSettled(),
                applied.entrySet().stream()
                        .map(copy -> new Nodes.Copy(copy.getKey(), copy.getValue() < 0 ? -1 : newest - copy.getValue()))
                        .toList());
    }

    @Override
    public Future<Void> setWish(Loop from, int node, Nodes.Wish wish) {
        return Calls.offLoop(from, THREADS, () -> {
                    try {
                        member.control.askRegistrar(new Request.SetWish(node, wish));
                        return member.refresh();
                    } catch (IOException e) {
                        throw new Refusal(Reason.UNAVAILABLE, String.valueOf(e.getMessage()));
                    }
                })
                .mapEmpty();
    }
}
