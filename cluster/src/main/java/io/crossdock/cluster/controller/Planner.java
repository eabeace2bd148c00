package io.crossdock.cluster.controller;

import io.crossdock.cluster.controller.ClusterMetadata.Member;
import io.crossdock.cluster.controller.ClusterMetadata.Placement;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides where replicas and leaders belong. Every member has the definitions, on which all but the gateways vote, and each shard has its replicas in as many zones as it can. */
final class Planner {

    private Planner() {}

    /** Plans the moves after a change. An unsettled group may only gain nodes, or lose those that are being removed. */
    static ClusterMetadata plan(ClusterMetadata given) {
        ClusterMetadata next = given.withReplicas(given.agreedReplicas());
        for (int group = 0; group < given.placements().size(); group++) {
            Placement placement = given.placements().get(group);
            boolean losesMember = placement.wanted().stream()
                    .anyMatch(node -> given.member(node).orElseThrow().isRemoved());
            Set<Integer> wanted = group == 0 ? definitionVoters(next) : replicas(next, placement);
            if (!wanted.equals(placement.wanted())
                    && (placement.isSettled() || losesMember || wanted.containsAll(placement.wanted()))) {
                next = want(next, group, wanted);
            }
        }
        return tidy(next.placements().stream().allMatch(Placement::isSettled) ? moveOne(next) : next);
    }

    /** Places shards that have been added, each on nodes that found it together. */
    static ClusterMetadata grow(ClusterMetadata given, int shards) {
        ClusterMetadata next = given;
        while (next.placements().size() <= shards) {
            Set<Integer> founders = replicas(next, Placement.settled(Set.of()));
            next = next.with(next.placements().size(), new Placement(founders, founders, false, founders));
        }
        return next;
    }

    private static ClusterMetadata want(ClusterMetadata metadata, int group, Set<Integer> wanted) {
        Set<Integer> holders = new TreeSet<>(metadata.placements().get(group).holders());
        holders.addAll(wanted);
        return metadata.with(
                group,
                new Placement(
                        wanted, holders, false, metadata.placements().get(group).founders()));
    }

    private static Set<Integer> definitionVoters(ClusterMetadata metadata) {
        return ids(metadata.members().stream()
                .filter(member -> member.stores() && (!member.isRemoved() || member.isServing())));
    }

    /**
     * Chooses one node after another. It prefers active nodes to drained ones, then the zones that it has chosen least,
     * then current replicas, then serving nodes, and then the least loaded.
     */
    private static Set<Integer> replicas(ClusterMetadata metadata, Placement placement) {
        Set<Integer> chosen = new TreeSet<>();
        Comparator<Member> bestFirst = Comparator.comparing((Member member) -> !member.isActive())
                .thenComparing(member -> inZoneOf(member, chosen, metadata))
                .thenComparing(member -> !placement.wanted().contains(member.id()))
                .thenComparing(member -> !member.isServing())
                .thenComparing(member -> load(metadata, member.id()));
        for (int i = 0; i < metadata.replicas(); i++) {
            metadata.members().stream()
                    .filter(member -> member.stores() && !member.isRemoved() && !chosen.contains(member.id()))
                    .min(bestFirst)
                    .ifPresent(member -> chosen.add(member.id()));
        }
        return chosen;
    }

    /** How many of the nodes share the member's zone. */
    private static long inZoneOf(Member member, Set<Integer> nodes, ClusterMetadata metadata) {
        return metadata.members().stream()
                .filter(other -> nodes.contains(other.id())
                        && other.settings().zone().equals(member.settings().zone()))
                .count();
    }

    /** Moves one replica from a serving node to one with at least two fewer, unless that would narrow its zones. */
    private static ClusterMetadata moveOne(ClusterMetadata metadata) {
        Comparator<Member> byLoad = Comparator.comparing(member -> load(metadata, member.id()));
        List<Member> active = metadata.serving().stream()
                .filter(member -> member.stores() && member.isActive())
                .sorted(byLoad)
                .toList();
        for (Member from : active.stream().sorted(byLoad.reversed()).toList()) {
            for (Member to : active) {
                if (load(metadata, from.id()) - load(metadata, to.id()) < 2) {
                    break;
                }
                for (int group = 1; group < metadata.placements().size(); group++) {
                    Set<Integer> wanted =
                            new TreeSet<>(metadata.placements().get(group).wanted());
                    if (wanted.remove(from.id())
                            && inZoneOf(to, wanted, metadata) <= inZoneOf(from, wanted, metadata)
                            && wanted.add(to.id())) {
                        return want(metadata, group, wanted);
                    }
                }
            }
        }
        return metadata;
    }

    private static ClusterMetadata tidy(ClusterMetadata metadata) {
        List<Member> members = metadata.members().stream()
                .filter(member -> !metadata.isDecommissioned(member)
                        || member.isServing()
                        || metadata.placements().get(0).holders().contains(member.id()))
                .toList();
        boolean formed = members.stream().filter(Member::stores).count() >= metadata.founders()
                && metadata.placements().stream().allMatch(Placement::isSettled);
        int format = members.stream().mapToInt(Member::newestFormat).min().orElse(metadata.format());
        return new ClusterMetadata(
                Math.max(format, metadata.format()),
                formed ? 0 : metadata.founders(),
                metadata.lastNodeId(),
                metadata.lastIncarnation(),
                members,
                metadata.placements(),
                metadata.replicas());
    }

    private static long load(ClusterMetadata metadata, int node) {
        return metadata.placements().stream()
                .skip(1)
                .filter(placement -> placement.wanted().contains(node))
                .count();
    }

    /** The node that should lead a shard. It ignores which nodes serve, so an outage moves no other shard's leader. */
    static int preferredLeader(ClusterMetadata metadata, int group) {
        Map<Integer, Integer> led = new HashMap<>();
        int chosen = 0;
        for (Placement placement : metadata.placements().subList(1, group + 1)) {
            chosen = placement.wanted().stream()
                    .filter(node -> metadata.member(node).orElseThrow().isActive())
                    .min(Comparator.comparing((Integer node) -> led.getOrDefault(node, 0))
                            .thenComparing(node -> node))
                    .orElse(0);
            led.merge(chosen, 1, Integer::sum);
        }
        return chosen;
    }

    private static Set<Integer> ids(Stream<Member> members) {
        return members.map(Member::id).collect(Collectors.toCollection(TreeSet::new));
    }
}
