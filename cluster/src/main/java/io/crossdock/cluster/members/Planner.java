package io.crossdock.cluster.members;

import io.crossdock.api.Nodes;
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
    static Directory plan(Directory given) {
        Directory next = given;
        for (int group = 0; group < given.places().size(); group++) {
            Directory.Place place = given.places().get(group);
            boolean hopeless = place.wanted().stream()
                    .anyMatch(node -> given.member(node).orElseThrow().wish() == Nodes.Wish.REMOVED);
            Set<Integer> wanted = group == 0 ? keepersOfDefinitions(next) : replicas(next, place);
            if (!wanted.equals(place.wanted())
                    && (place.isSettled() || hopeless || wanted.containsAll(place.wanted()))) {
                next = want(next, group, wanted);
            }
        }
        return tidy(next.places().stream().allMatch(Directory.Place::isSettled) ? moveOne(next) : next);
    }

    private static Directory want(Directory directory, int group, Set<Integer> wanted) {
        Set<Integer> holders = new TreeSet<>(directory.places().get(group).holders());
        holders.addAll(wanted);
        return directory.with(group, new Directory.Place(wanted, holders, false));
    }

    private static Set<Integer> keepersOfDefinitions(Directory directory) {
        return ids(directory.members().stream()
                .filter(member -> member.wish() != Nodes.Wish.REMOVED || member.presence() != 0));
    }

    /** Active nodes before drained ones, those that have it before others, and then the emptiest. */
    private static Set<Integer> replicas(Directory directory, Directory.Place place) {
        return ids(directory.members().stream()
                .filter(member -> member.wish() != Nodes.Wish.REMOVED)
                .sorted(Comparator.comparing((Directory.Member member) -> member.wish() != Nodes.Wish.ACTIVE)
                        .thenComparing(member -> !place.wanted().contains(member.id()))
                        .thenComparing(member -> member.presence() == 0)
                        .thenComparing(member -> load(directory, member.id())))
                .limit(REPLICAS));
    }

    /** From the fullest serving node to the emptiest. */
    private static Directory moveOne(Directory directory) {
        List<Integer> byLoad = directory.serving().stream()
                .filter(member -> member.wish() == Nodes.Wish.ACTIVE)
                .map(Directory.Member::id)
                .sorted(Comparator.comparing(node -> load(directory, node)))
                .toList();
        if (byLoad.isEmpty() || load(directory, byLoad.get(byLoad.size() - 1)) - load(directory, byLoad.get(0)) < 2) {
            return directory;
        }
        for (int group = 1; ; group++) {
            Set<Integer> wanted = new TreeSet<>(directory.places().get(group).wanted());
            if (wanted.remove(byLoad.get(byLoad.size() - 1)) && wanted.add(byLoad.get(0))) {
                return want(directory, group, wanted);
            }
        }
    }

    private static Directory tidy(Directory directory) {
        List<Directory.Member> members = directory.members().stream()
                .filter(member -> !directory.isDismissed(member)
                        || directory.places().get(0).holders().contains(member.id()))
                .toList();
        boolean formed = members.size() >= directory.founders()
                && directory.places().stream().allMatch(Directory.Place::isSettled);
        int format =
                members.stream().mapToInt(Directory.Member::newestFormat).min().orElse(directory.format());
        return new Directory(
                Math.max(format, directory.format()),
                formed ? 0 : directory.founders(),
                directory.lastNodeId(),
                directory.lastPresence(),
                members,
                directory.places());
    }

    private static long load(Directory directory, int node) {
        return directory.places().stream()
                .skip(1)
                .filter(place -> place.wanted().contains(node))
                .count();
    }

    /** The node that should lead a shard while it serves. It does not depend on who serves, so an outage moves no others. */
    static int preferredLeader(Directory directory, int group) {
        Map<Integer, Integer> led = new HashMap<>();
        int chosen = 0;
        for (Directory.Place place : directory.places().subList(1, group + 1)) {
            chosen = place.wanted().stream()
                    .filter(node -> directory.member(node).orElseThrow().wish() == Nodes.Wish.ACTIVE)
                    .min(Comparator.comparing((Integer node) -> led.getOrDefault(node, 0))
                            .thenComparing(node -> node))
                    .orElse(0);
            led.merge(chosen, 1, Integer::sum);
        }
        return chosen;
    }

    private static Set<Integer> ids(Stream<Directory.Member> members) {
        return members.map(Directory.Member::id).collect(Collectors.toCollection(TreeSet::new));
    }
}
