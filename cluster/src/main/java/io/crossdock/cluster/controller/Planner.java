package io.crossdock.cluster.controller;

import io.crossdock.api.admin.Nodes;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides where replicas and leaders belong. Every member has the definitions, and each shard has three replicas. */
final class Planner {
    static final int REPLICAS = 3;

    private Planner() {}

    /** What follows from a change. A group that is moving only gains nodes, or loses those that are being removed. */
    static ClusterMetadata plan(ClusterMetadata given) {
        ClusterMetadata next = given;
        for (int group = 0; group < given.places().size(); group++) {
            ClusterMetadata.Place place = given.places().get(group);
            boolean hopeless = place.wanted().stream()
                    .anyMatch(node -> given.member(node).orElseThrow().desiredState() == Nodes.DesiredState.REMOVED);
            Set<Integer> wanted = group == 0 ? keepersOfDefinitions(next) : replicas(next, place);
            if (!wanted.equals(place.wanted())
                    && (place.isSettled() || hopeless || wanted.containsAll(place.wanted()))) {
                next = want(next, group, wanted);
            }
        }
        return tidy(next.places().stream().allMatch(ClusterMetadata.Place::isSettled) ? moveOne(next) : next);
    }

    private static ClusterMetadata want(ClusterMetadata metadata, int group, Set<Integer> wanted) {
        Set<Integer> holders = new TreeSet<>(metadata.places().get(group).holders());
        holders.addAll(wanted);
        return metadata.with(group, new ClusterMetadata.Place(wanted, holders, false));
    }

    private static Set<Integer> keepersOfDefinitions(ClusterMetadata metadata) {
        return ids(metadata.members().stream()
                .filter(member -> member.desiredState() != Nodes.DesiredState.REMOVED || member.incarnation() != 0));
    }

    /** Active nodes before drained ones, those that have it before others, and then the emptiest. */
    private static Set<Integer> replicas(ClusterMetadata metadata, ClusterMetadata.Place place) {
        return ids(metadata.members().stream()
                .filter(member -> member.desiredState() != Nodes.DesiredState.REMOVED)
                .sorted(Comparator.comparing(
                                (ClusterMetadata.Member member) -> member.desiredState() != Nodes.DesiredState.ACTIVE)
                        .thenComparing(member -> !place.wanted().contains(member.id()))
                        .thenComparing(member -> member.incarnation() == 0)
                        .thenComparing(member -> load(metadata, member.id())))
                .limit(REPLICAS));
    }

    /** From the fullest serving node to the emptiest. */
    private static ClusterMetadata moveOne(ClusterMetadata metadata) {
        List<Integer> byLoad = metadata.serving().stream()
                .filter(member -> member.desiredState() == Nodes.DesiredState.ACTIVE)
                .map(ClusterMetadata.Member::id)
                .sorted(Comparator.comparing(node -> load(metadata, node)))
                .toList();
        if (byLoad.isEmpty() || load(metadata, byLoad.get(byLoad.size() - 1)) - load(metadata, byLoad.get(0)) < 2) {
            return metadata;
        }
        for (int group = 1; ; group++) {
            Set<Integer> wanted = new TreeSet<>(metadata.places().get(group).wanted());
            if (wanted.remove(byLoad.get(byLoad.size() - 1)) && wanted.add(byLoad.get(0))) {
                return want(metadata, group, wanted);
            }
        }
    }

    private static ClusterMetadata tidy(ClusterMetadata metadata) {
        List<ClusterMetadata.Member> members = metadata.members().stream()
                .filter(member -> !metadata.isDismissed(member)
                        || metadata.places().get(0).holders().contains(member.id()))
                .toList();
        boolean formed = members.size() >= metadata.founders()
                && metadata.places().stream().allMatch(ClusterMetadata.Place::isSettled);
        int format = members.stream()
                .mapToInt(ClusterMetadata.Member::newestFormat)
                .min()
                .orElse(metadata.format());
        return new ClusterMetadata(
                Math.max(format, metadata.format()),
                formed ? 0 : metadata.founders(),
                metadata.lastNodeId(),
                metadata.lastIncarnation(),
                members,
                metadata.places());
    }

    private static long load(ClusterMetadata metadata, int node) {
        return metadata.places().stream()
                .skip(1)
                .filter(place -> place.wanted().contains(node))
                .count();
    }

    /** The node that should lead a shard while it serves. It does not depend on who serves, so an outage moves no others. */
    static int preferredLeader(ClusterMetadata metadata, int group) {
        Map<Integer, Integer> led = new HashMap<>();
        int chosen = 0;
        for (ClusterMetadata.Place place : metadata.places().subList(1, group + 1)) {
            chosen = place.wanted().stream()
                    .filter(node -> metadata.member(node).orElseThrow().desiredState() == Nodes.DesiredState.ACTIVE)
                    .min(Comparator.comparing((Integer node) -> led.getOrDefault(node, 0))
                            .thenComparing(node -> node))
                    .orElse(0);
            led.merge(chosen, 1, Integer::sum);
        }
        return chosen;
    }

    private static Set<Integer> ids(Stream<ClusterMetadata.Member> members) {
        return members.map(ClusterMetadata.Member::id).collect(Collectors.toCollection(TreeSet::new));
    }
}
