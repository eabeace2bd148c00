package io.crossdock.cli.admin;

import io.crossdock.cli.client.Doc;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Prints a cluster's status for people. */
record ClusterReport(Shell shell, Doc status) {
    void print() {
        List<Doc> members = status.children("nodes");
        Table nodes = new Table("NODE", "ADDRESS", "ZONE", "STATE", "WISH", "ROLE");
        members.forEach(node -> nodes.add(
                node.cells("id", "address", "zone", "state", "wish", "role").toArray()));
        nodes.print(shell, "");
        shell.line("");
        printShards();

        long replicas = status.number("replicas");
        List<Doc> storing = members.stream()
                .filter(node -> !node.text("role").equals("gateway"))
                .toList();
        if (storing.size() < replicas) {
            shell.line("Each shard is to have " + replicas + " replicas, which takes as many nodes.");
        }
        for (Doc node : storing) {
            if (node.number("replicas") != replicas) {
                shell.line("Node %d has cluster.replicas=%d. The cluster keeps %d until all nodes agree."
                        .formatted(node.number("id"), node.number("replicas"), replicas));
            }
        }
        List<String> apart = members.stream()
                .filter(node -> node.text("state").equals("serving") && !node.flag("sharesLimits"))
                .map(node -> node.text("id"))
                .toList();
        if (!apart.isEmpty()) {
            shell.line("Hazelcast is off or split, so limits here do not count the nodes " + String.join(", ", apart)
                    + ".");
        }
        if (members.stream().anyMatch(node -> !node.text("zone").isEmpty())) {
            shell.line(
                    status.flag("survivesZoneLoss")
                            ? "It survives the loss of any one zone."
                            : "There is a zone whose loss it would not survive.");
        }
    }

    void printShards() {
        Table shards = new Table("SHARD", "LEADER", "CAN LOSE", "REPLICAS", "");
        for (Doc shard : status.children("shards")) {
            shards.add(
                    shard.text("name"),
                    shard.number("leader") == 0 ? "none" : shard.text("leader"),
                    shard.number("failuresTolerated"),
                    shard.children("replicas").stream()
                            .map(ClusterReport::replica)
                            .collect(Collectors.joining("  ")),
                    !shard.flag("majority") ? "no majority" : shard.flag("moving") ? "moving" : "");
        }
        shards.print(shell, "");
        shell.line("");
        printNames("Away, for lack of a majority", shard -> !shard.flag("majority"));
        printNames("Electing a leader", shard -> shard.flag("majority") && shard.number("leader") == 0);
        long failures = status.number("failuresTolerated");
        shell.line(
                failures == 0
                        ? "The cluster cannot take another failure."
                        : "The cluster can take " + failures + (failures == 1 ? " more failure." : " more failures."));
    }

    private void printNames(String heading, Predicate<Doc> which) {
        List<String> names = status.children("shards").stream()
                .filter(which)
                .map(shard -> shard.text("name"))
                .toList();
        if (!names.isEmpty()) {
            shell.line(heading + ": " + String.join(", ", names) + ".");
        }
    }

    private static String replica(Doc copy) {
        return copy.text("node")
                + switch (copy.text("state")) {
                    case "caught-up" -> "";
                    case "behind" -> " (" + copy.text("lag") + " behind)";
                    default -> " (" + copy.text("state") + ")";
                };
    }
}
