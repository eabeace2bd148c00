package io.crossdock.cluster.controller;

import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.replication.LiveIncarnations;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The members of the cluster and the placement of its Raft groups. It is stored with the definitions.
 *
 * @param format the newest format that every member can use; nothing newer is stored or sent
 * @param founders how many members a new cluster waits for before it serves; zero once it has formed
 * @param placements by Raft group: first the definitions, then each shard
 * @param replicas how many replicas each shard is to have
 */
public record ClusterMetadata(
        int format,
        int founders,
        int lastNodeId,
        long lastIncarnation,
        List<Member> members,
        List<Placement> placements,
        int replicas) {
    public static final ClusterMetadata EMPTY =
            new ClusterMetadata(Hello.OLDEST_FORMAT, 1, 0, 0, List.of(), List.of(), NodeSettings.DEFAULT.replicas());

    /**
     * A node. Its desired state goes between ACTIVE and DRAINED, and from either to REMOVED, which is final.
     *
     * @param token a random value from the node's request to join, so that a repeated request adds it only once
     * @param incarnation the number of its current incarnation, or zero while it does not serve
     */
    public record Member(
            int id,
            Endpoint address,
            String token,
            int newestFormat,
            Nodes.DesiredState desiredState,
            long incarnation,
            NodeSettings settings) {
        static Member joined(int id, Endpoint address, String token, int newestFormat, NodeSettings settings) {
            return new Member(id, address, token, newestFormat, Nodes.DesiredState.ACTIVE, 0, settings);
        }

        public boolean isServing() {
            return incarnation != 0;
        }

        /** False for a gateway. */
        public boolean stores() {
            return !settings.gateway();
        }

        public boolean isActive() {
            return desiredState == Nodes.DesiredState.ACTIVE;
        }

        public boolean isRemoved() {
            return desiredState == Nodes.DesiredState.REMOVED;
        }

        Member withIncarnation(long value) {
            return new Member(id, address, token, newestFormat, desiredState, value, settings);
        }

        Member withDesiredState(Nodes.DesiredState value) {
            return new Member(id, address, token, newestFormat, value, incarnation, settings);
        }
    }

    /**
     * Where one Raft group lives. It is unsettled from when the planner changes {@code wanted} until the group's leader
     * reports those nodes as its voters. Meanwhile {@code holders} also has the former voters, which keep their files.
     *
     * @param founders the first voters of a shard that has just been added, until it is settled. Its state begins empty.
     */
    public record Placement(Set<Integer> wanted, Set<Integer> holders, boolean isSettled, Set<Integer> founders) {
        public Placement(Set<Integer> wanted, Set<Integer> holders, boolean isSettled) {
            this(wanted, holders, isSettled, Set.of());
        }

        static Placement settled(Set<Integer> voters) {
            return new Placement(voters, voters, true);
        }
    }

    /** Call it only on the definitions' event loop. */
    public static ClusterMetadata of(BrokerCatalog catalog) {
        return catalog.clusterMetadata().length == 0 ? EMPTY : decode(catalog.clusterMetadata());
    }

    static ClusterMetadata decode(byte[] stored) {
        return FirstMetadataFormat.isUsedBy(stored)
                ? FirstMetadataFormat.read(stored)
                : RequestTypes.CODEC.decode(stored, ClusterMetadata.class);
    }

    /** What data keeps once it has left its cluster: only the last incarnation that its shards may know of. */
    public static ClusterMetadata detached(long lastIncarnation) {
        return new ClusterMetadata(
                EMPTY.format, EMPTY.founders, 0, lastIncarnation, List.of(), List.of(), EMPTY.replicas);
    }

    public byte[] encode() {
        return RequestTypes.CODEC.encode(this);
    }

    public Optional<Member> member(int id) {
        return members.stream().filter(member -> member.id() == id).findFirst();
    }

    /** False for a shard so new that the controller has yet to place it. */
    public boolean places(int group) {
        return group < placements.size();
    }

    public long incarnationOf(int id) {
        return member(id).map(Member::incarnation).orElse(0L);
    }

    /** The members that serve, oldest incarnation first. */
    public List<Member> serving() {
        return members.stream()
                .filter(Member::isServing)
                .sorted(Comparator.comparingLong(Member::incarnation))
                .toList();
    }

    /** How many members store shards, and are not being removed. */
    public int staying() {
        return (int) members.stream()
                .filter(member -> member.stores() && !member.isRemoved())
                .count();
    }

    public LiveIncarnations liveIncarnations() {
        return new LiveIncarnations(
                lastIncarnation, serving().stream().map(Member::incarnation).collect(Collectors.toUnmodifiableSet()));
    }

    /** Adds the member, or replaces the one with the same id. */
    ClusterMetadata with(Member next) {
        List<Member> all = Stream.concat(members.stream().filter(member -> member.id() != next.id()), Stream.of(next))
                .sorted(Comparator.comparingInt(Member::id))
                .toList();
        long incarnation = Math.max(lastIncarnation, next.incarnation());
        return new ClusterMetadata(
                format, founders, Math.max(lastNodeId, next.id()), incarnation, all, placements, replicas);
    }

    /** Replaces the placement of a group, or adds that of the next one. */
    ClusterMetadata with(int group, Placement placement) {
        List<Placement> all = new ArrayList<>(placements);
        if (group == all.size()) {
            all.add(placement);
        } else {
            all.set(group, placement);
        }
        return new ClusterMetadata(format, founders, lastNodeId, lastIncarnation, members, all, replicas);
    }

    ClusterMetadata withReplicas(int count) {
        return new ClusterMetadata(format, founders, lastNodeId, lastIncarnation, members, placements, count);
    }

    /** The number of replicas changes only once every member that stays asks for it, so one node's slip moves nothing. */
    int agreedReplicas() {
        List<Integer> wishes = members.stream()
                .filter(member -> member.stores() && !member.isRemoved())
                .map(member -> member.settings().replicas())
                .distinct()
                .toList();
        return wishes.size() == 1 ? wishes.get(0) : replicas;
    }

    /** Whether the member is being removed and no longer holds any shard. */
    public boolean isDecommissioned(Member member) {
        return member.isRemoved()
                && placements.stream()
                        .skip(1)
                        .noneMatch(placement -> placement.holders().contains(member.id()));
    }
}
