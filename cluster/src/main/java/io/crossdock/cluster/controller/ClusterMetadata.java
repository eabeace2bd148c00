package io.crossdock.cluster.controller;

import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.cluster.transport.Wire;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.replication.LiveIncarnations;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the cluster has agreed about itself, stored with the definitions.
 *
 * @param format the newest that every member can use; nothing newer is stored or sent
 * @param founders how many members it waits for before it first serves; zero from then on
 * @param places by group: the definitions, and then each shard
 */
public record ClusterMetadata(
        int format, int founders, int lastNodeId, long lastIncarnation, List<Member> members, List<Place> places) {
    public static final ClusterMetadata EMPTY = new ClusterMetadata(Hello.OLDEST_FORMAT, 1, 0, 0, List.of(), List.of());

    public static final Wire WIRE = Wire.stored(
            ClusterMetadata.class,
            Map.of(
                    ClusterMetadata.class,
                    0x3e123e4d,
                    Member.class,
                    0xeace4cf1,
                    Place.class,
                    0xd633efd0,
                    Endpoint.class,
                    0x6ba181b5,
                    Nodes.DesiredState.class,
                    0xf13942fa));

    /**
     * A node.
     *
     * @param token drawn by the node when it asked to join, so that asking twice adds it once
     * @param incarnation its present spell of serving, or zero
     */
    public record Member(
            int id,
            Endpoint address,
            String token,
            int newestFormat,
            Nodes.DesiredState desiredState,
            long incarnation) {
        Member withIncarnation(long value) {
            return new Member(id, address, token, newestFormat, desiredState, value);
        }

        Member withDesiredState(Nodes.DesiredState value) {
            return new Member(id, address, token, newestFormat, value, incarnation);
        }
    }

    /** The nodes that should vote in a group, and those that keep its files until they do. */
    public record Place(Set<Integer> wanted, Set<Integer> holders, boolean isSettled) {
        static Place settled(Set<Integer> voters) {
            return new Place(voters, voters, true);
        }
    }

    /** Only on the definitions loop. */
    public static ClusterMetadata of(Catalog catalog) {
        return catalog.clusterMetadata().length == 0
                ? EMPTY
                : WIRE.decode(catalog.clusterMetadata(), ClusterMetadata.class);
    }

    byte[] encode() {
        return WIRE.encode(this);
    }

    public Optional<Member> member(int id) {
        return members.stream().filter(member -> member.id() == id).findFirst();
    }

    public long incarnationOf(int id) {
        return member(id).map(Member::incarnation).orElse(0L);
    }

    /** The oldest incarnation first; that is the steward. */
    public List<Member> serving() {
        return members.stream()
                .filter(member -> member.incarnation() != 0)
                .sorted(Comparator.comparingLong(Member::incarnation))
                .toList();
    }

    public LiveIncarnations liveIncarnations() {
        return new LiveIncarnations(
                lastIncarnation, serving().stream().map(Member::incarnation).collect(Collectors.toUnmodifiableSet()));
    }

    /** Adds it, or replaces the one with its id. */
    ClusterMetadata with(Member next) {
        List<Member> all = Stream.concat(members.stream().filter(member -> member.id() != next.id()), Stream.of(next))
                .sorted(Comparator.comparingInt(Member::id))
                .toList();
        return new ClusterMetadata(
                format,
                founders,
                Math.max(lastNodeId, next.id()),
                Math.max(lastIncarnation, next.incarnation()),
                all,
                places);
    }

    ClusterMetadata with(int group, Place place) {
        List<Place> all = new ArrayList<>(places);
        all.set(group, place);
        return new ClusterMetadata(format, founders, lastNodeId, lastIncarnation, members, all);
    }

    /** Whether it is to be removed, and needed for the definitions at most. */
    boolean isDismissed(Member member) {
        return member.desiredState() == Nodes.DesiredState.REMOVED
                && places.stream().skip(1).noneMatch(place -> place.holders().contains(member.id()));
    }
}
