package io.crossdock.api.admin;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import io.crossdock.api.Loop;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The cluster as its operator sees it. Answers come on the loop that asks. */
public interface Nodes {
    /** What the operator wants of a node. */
    enum DesiredState {
        ACTIVE,
        /** It leads nothing, and holds only what has no other place. It takes no clients. */
        DRAINED,
        /** It stops, and is forgotten, once it holds nothing. */
        REMOVED
    }

    /**
     * The whole cluster, as one node sees it.
     *
     * @param replicas how many replicas each shard is to have
     * @param shards the definitions, and then each shard; empty until the node knows its cluster
     * @param totals the sum of the nodes' counters, some seconds old
     */
    record Status(
            String name, int self, int replicas, List<Member> nodes, List<Shard> shards, Map<String, Long> totals) {
        public static final Status UNKNOWN = new Status("", 0, 0, List.of(), List.of(), Map.of());

        /** How many more nodes may fail, whichever they are, while every shard keeps its majority. */
        public int failuresTolerated() {
            return shards.stream().mapToInt(Shard::failuresTolerated).min().orElse(0);
        }

        /** Whether every shard would keep its majority without all the nodes of any one zone. */
        public boolean survivesZoneLoss() {
            return !shards.isEmpty()
                    && nodes.stream().collect(groupingBy(Member::zone, mapping(Member::id, toSet()))).values().stream()
                            .allMatch(zone -> shards.stream().allMatch(shard -> shard.spareWithout(zone) >= 0));
        }

        /** The state of the shards as a JSON object. It needs no login, so it holds no address and no counter. */
        public Map<String, Object> health() {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("failuresTolerated", failuresTolerated());
            fields.put("shards", shards.stream().map(Shard::fields).toList());
            return fields;
        }

        /** The problem document of a node that is not ready, which has the {@link #health} too. */
        public Map<String, Object> unavailable(String why) {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("title", "Service Unavailable");
            fields.put("status", 503);
            fields.put("reason", "unavailable");
            fields.put("detail", why);
            fields.putAll(health());
            return fields;
        }
    }

    /**
     * One node.
     *
     * @param address of its first cluster port; empty on a single node
     * @param replicas the value of {@code cluster.replicas} with which it last served
     * @param serving whether it holds a lease
     * @param reachable whether it has just answered
     * @param sharesLimits whether what it uses counts against the limits on the node that answers
     * @param gateway whether it only serves clients, and stores no message
     */
    record Member(
            int id,
            String address,
            String zone,
            int replicas,
            DesiredState desiredState,
            boolean serving,
            boolean reachable,
            boolean sharesLimits,
            boolean gateway) {}

    /**
     * A shard, or the definitions.
     *
     * @param leader zero while there is none
     * @param majority whether enough of its voters answer to elect a leader
     * @param applied the index of the last Raft entry on the newest replica that answers; zero on a single node
     */
    record Shard(String name, int leader, boolean majority, boolean moving, List<Copy> replicas, long applied) {
        public Shard(String name, int leader, boolean majority, boolean moving, List<Copy> replicas) {
            this(name, leader, majority, moving, replicas, 0);
        }

        /** How many more of its nodes may fail before it loses its majority. */
        public int failuresTolerated() {
            return Math.max(0, spareWithout(Set.of()));
        }

        /** A replica that is behind or copying is no spare, since the shard would wait for it. */
        private int spareWithout(Set<Integer> lost) {
            List<Copy> voters = replicas.stream().filter(Copy::votes).toList();
            long sound = voters.stream()
                    .filter(copy -> copy.state() == CopyState.CAUGHT_UP && !lost.contains(copy.node()))
                    .count();
            return (int) sound - (voters.size() / 2 + 1);
        }

        private Map<String, Object> fields() {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("name", name);
            fields.put("leader", leader);
            fields.put("majority", majority);
            fields.put("failuresTolerated", failuresTolerated());
            fields.put("moving", moving);
            fields.put("replicas", replicas.stream().map(Copy::fields).toList());
            return fields;
        }
    }

    /** How far a replica is. */
    enum CopyState {
        CAUGHT_UP,
        BEHIND,
        /** Its node answers, but has no usable files yet. */
        COPYING,
        UNREACHABLE
    }

    /**
     * One replica of a shard.
     *
     * @param lag in batches behind the newest replica that answers, and -1 if it is unreachable or copying
     * @param votes false for a replica that a move has yet to add, or has already dropped
     */
    record Copy(int node, CopyState state, long lag, boolean votes) {
        private Map<String, Object> fields() {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("node", node);
            fields.put("state", state.name().toLowerCase(Locale.ROOT).replace('_', '-'));
            fields.put("lag", lag);
            fields.put("votes", votes);
            return fields;
        }
    }

    /** Asks every node, and so takes a few seconds while one hangs. */
    Future<Status> status(Loop from);

    /** The status of a second or so ago, at once and on any thread. */
    Status recentStatus();

    Future<Void> setDesiredState(Loop from, int node, DesiredState desiredState);
}
