package io.crossdock.cluster.controller;

import io.crossdock.cluster.ratis.Group;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reconciles the groups that this node leads with the cluster metadata: first the voters, then the leader. It blocks. */
public final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);

    /** Under load no replica is ever fully up to date, so one that is this close counts as caught up. */
    public static final long MAX_LAG_ENTRIES = 200;

    private final LocalMember member;
    private final long handOverMillis;

    /** The other nodes' reports, cached for one round. */
    private final Map<Integer, Optional<Request.Report>> reports = new HashMap<>();

    public Reconciler(LocalMember member, long handOverMillis) {
        this.member = member;
        this.handOverMillis = handOverMillis;
    }

    public synchronized void round() throws IOException {
        reports.clear();
        for (Group<?> group : member.replication.groups) {
            if (leads(group) && group.division.isSteady() && member.metadata().places(group.number())) {
                ClusterMetadata.Placement placement =
                        member.metadata().placements().get(group.number());
                if (!placement.isSettled() || !placement.wanted().equals(group.division.voters())) {
                    moveVoters(group, member.refresh());
                }
                if (group.number() == 0) {
                    followGateways(group);
                }
                moveLeader(group, member.metadata());
            }
        }
    }

    private static boolean leads(Group<?> group) {
        return group.division.leadingTerm() >= 0;
    }

    /** New replicas vote at once, so that they gather the log while they copy. The old ones stay until the copy is done. */
    private void moveVoters(Group<?> group, ClusterMetadata metadata) throws IOException {
        Set<Integer> wanted = metadata.placements().get(group.number()).wanted();
        Set<Integer> voters = group.division.voters();
        Set<Integer> next = new TreeSet<>(voters);
        wanted.stream().filter(node -> applied(node, group).isPresent()).forEach(next::add);
        Predicate<Integer> hasReplica = node -> applied(node, group).orElse(-1L) >= 0;
        if (next.equals(voters) && voters.containsAll(wanted) && wanted.stream().allMatch(hasReplica)) {
            next = wanted;
        } else {
            // A voter that will never answer again only makes a majority harder to find.
            next.removeIf(node -> !wanted.contains(node)
                    && metadata.incarnationOf(node) == 0
                    && applied(node, group).isEmpty());
        }
        if (voters.equals(wanted)
                && next.equals(wanted)
                && wanted.stream().noneMatch(node -> applied(node, group).orElse(0L) < 0)) {
            member.control.askController(new Request.Settled(group.number(), wanted));
        } else if (!next.equals(voters) && next.contains(member.id())) {
            LOG.info("Changing the replicas of {} from nodes {} to {}", group.name(), voters, next);
            group.division.setMembers(next, listeners(group, false));
        }
    }

    private void followGateways(Group<?> definitions) {
        Set<Integer> wanted = listeners(definitions, true);
        if (definitions.division.isSteady() && !wanted.equals(definitions.division.listeners())) {
            LOG.info("The gateways that follow the definitions are now the nodes {}", wanted);
            definitions.division.setMembers(definitions.division.voters(), wanted);
        }
    }

    /** The gateways that are to follow a group. One that has gone is dropped, since Ratis would wait for it in any later change. */
    private Set<Integer> listeners(Group<?> group, boolean mayAdd) {
        Set<Integer> now = group.division.listeners();
        return member.metadata().members().stream()
                .filter(node -> group.number() == 0 && !node.stores())
                .filter(node -> now.contains(node.id())
                        ? node.isServing() || applied(node.id(), group).isPresent()
                        : mayAdd && applied(node.id(), group).isPresent())
                .map(ClusterMetadata.Member::id)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private void moveLeader(Group<?> group, ClusterMetadata metadata) {
        int preferred = Planner.preferredLeader(metadata, group.number());
        boolean fit = isWanted(member.id(), group, metadata)
                && group.copy() != null
                && (group.number() == 0 || member.report().stage() == Request.Stage.SERVING);
        if (!group.division.isSteady()
                || (fit && (preferred == member.id() || metadata.incarnationOf(preferred) == 0))) {
            return;
        }
        List<Integer> candidates = new ArrayList<>(List.of(preferred));
        if (!fit) {
            candidates.addAll(group.division.voters());
        }
        candidates.stream()
                .filter(node -> isWanted(node, group, metadata)
                        && (group.copy() == null
                                ? isCaughtUp(node, group)
                                : metadata.incarnationOf(node) != 0 && canLead(node, group)))
                .findFirst()
                .ifPresent(node -> group.division.handOver(node, handOverMillis));
    }

    private static boolean isWanted(int node, Group<?> group, ClusterMetadata metadata) {
        return metadata.placements().get(group.number()).wanted().contains(node)
                && metadata.member(node).orElseThrow().isActive();
    }

    /** Spreads this node's leaderships over the other nodes, before it stops. */
    public synchronized void handOverAll() {
        reports.clear();
        List<CompletableFuture<?>> handOvers = new ArrayList<>();
        for (Group<?> group : member.replication.groups) {
            List<Integer> able = leads(group)
                    ? group.division.voters().stream()
                            .filter(node -> member.metadata().incarnationOf(node) != 0 && canLead(node, group))
                            .toList()
                    : List.of();
            if (!able.isEmpty()) {
                handOvers.add(group.division.handOver(able.get(handOvers.size() % able.size()), handOverMillis));
            }
        }
        handOvers.forEach(handOver -> handOver.exceptionally(failure -> null).join());
    }

    private boolean canLead(int node, Group<?> group) {
        return isCaughtUp(node, group)
                && report(node)
                        .filter(report -> report.stage() == Request.Stage.SERVING)
                        .isPresent();
    }

    private boolean isCaughtUp(int node, Group<?> group) {
        long least = Math.max(0, group.appliedIndex() - MAX_LAG_ENTRIES);
        return node != member.id()
                && group.division.voters().contains(node)
                && applied(node, group).orElse(-1L) >= least;
    }

    /** Empty unless the node answers and has the group open. */
    private Optional<Long> applied(int node, Group<?> group) {
        return report(node).map(report -> report.applied().get(group.number()));
    }

    private Optional<Request.Report> report(int node) {
        return reports.computeIfAbsent(node, member.control::inspect);
    }
}
