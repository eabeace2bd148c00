package io.crossdock.cluster.lifecycle;

import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.controller.ClusterMetadata.Placement;
import io.crossdock.cluster.controller.Reconciler;
import io.crossdock.cluster.controller.Request.Report;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Works out how one Raft group stands from what the nodes have just reported. It needs neither the group's leader nor
 * the controller.
 *
 * @param reports by node, of those that answered
 */
record ShardStatus(int group, Placement placement, Map<Integer, Report> reports) {
    Nodes.Shard describe(String name) {
        List<Integer> newestFirst = reports.keySet().stream()
                .sorted(Comparator.comparing(this::applied).reversed())
                .toList();
        long newest = newestFirst.isEmpty() ? -1 : applied(newestFirst.get(0));
        // During a move, Raft's voters differ from those that the metadata wants. A node that has left never hears of
        // the last change.
        Set<Integer> voters = newestFirst.stream()
                .filter(placement.holders()::contains)
                .map(this::votersAt)
                .filter(known -> !known.isEmpty())
                .findFirst()
                .orElse(placement.wanted());
        boolean majority = newest >= 0 && voters.stream().filter(this::hasLog).count() > voters.size() / 2;
        // A leader that is cut off takes a moment to step down, and serves nothing meanwhile.
        int leader = newestFirst.stream()
                .filter(node -> majority && applied(node) >= 0 && leads(node))
                .findFirst()
                .orElse(0);
        Set<Integer> nodes = new TreeSet<>(placement.holders());
        nodes.addAll(voters);
        List<Nodes.Copy> copies = nodes.stream()
                .map(node -> copy(node, newest, voters.contains(node)))
                .toList();
        return new Nodes.Shard(name, leader, majority, !placement.isSettled(), copies, newest);
    }

    private Nodes.Copy copy(int node, long newest, boolean votes) {
        if (applied(node) < 0) {
            Nodes.CopyState state = reports.containsKey(node) ? Nodes.CopyState.COPYING : Nodes.CopyState.UNREACHABLE;
            return new Nodes.Copy(node, state, -1, votes);
        }
        long lag = newest - applied(node);
        Nodes.CopyState state = lag <= Reconciler.MAX_LAG_ENTRIES ? Nodes.CopyState.CAUGHT_UP : Nodes.CopyState.BEHIND;
        return new Nodes.Copy(node, state, lag, votes);
    }

    private long applied(int node) {
        Report report = reports.get(node);
        return report == null ? -1 : report.applied().getOrDefault(group, -1L);
    }

    private Set<Integer> votersAt(int node) {
        Report report = reports.get(node);
        return report == null ? Set.of() : report.voters().getOrDefault(group, Set.of());
    }

    /** A node votes with its Raft log, even while it copies the replica. */
    private boolean hasLog(int node) {
        Report report = reports.get(node);
        return report != null && report.applied().containsKey(group);
    }

    private boolean leads(int node) {
        Report report = reports.get(node);
        return report != null && report.leading().contains(group);
    }
}
