package io.crossdock.cluster.members;

import io.crossdock.api.Nodes;
import io.crossdock.cluster.net.Endpoint;
import io.crossdock.cluster.net.Hello;
import io.crossdock.cluster.net.Wire;
import io.crossdock.core.definitions.Catalog;
import io.crossdock.core.shard.Roster;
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
public record Directory(
        int format, int founders, int lastNodeId, long lastPresence, List<Member> members, List<Place> places) {
    public static final Directory EMPTY = new Directory(Hello.OLDEST_FORMAT, 1, 0, 0, List.of(), List.of());

    public static final Wire WIRE = Wire.stored(
            Directory.class,
            Map.of(
                    Directory.class,
                    0x3e123e4d,
                    Member.class,
                    0xeace4cf1,
                    Place.class,
                    0xd633efd0,
                    Endpoint.class,
                    0x6ba181b5,
                    Nodes.Wish.class,
                    0xf13942fa));

    /**
     * A node.
     *
     * @param token drawn by the node when it asked to join, so that asking twice adds it once
     * @param presence its present spell of serving, or zero
     */
    public record Member(int id, Endpoint address, String token, int newestFormat, Nodes.Wish wish, long presence) {
        Member withPresence(long value) {
            return new Member(id, address, token, newestFormat, wish, value);
        }

        Member withWish(Nodes.Wish value) {
            return new Member(id, address, token, newestFormat, value, presence);
        }
    }

    /** The nodes that should vote in a group, and those that keep its files until they do. */
    public record Place(Set<Integer> wanted, Set<Integer> holders, boolean isSettled) {
        static Place settled(Set<Integer> voters) {
            return new Place(voters, voters, true);
        }
    }

    /** Only on the definitions loop. */
    public static Directory of(Catalog catalog) {
        return catalog.directory().length == 0 ? EMPTY : WIRE.decode(catalog.directory(), Directory.class);
    }

    byte[] encode() {
        return WIRE.encode(this);
    }

    public Optional<Member> member(int id) {
        return members.stream().filter(member -> member.id() == id).findFirst();
    }

    public long presenceOf(int id) {
        return member(id).map(Member::presence).orElse(0L);
    }

    /** The oldest presence first; that is the steward. */
    public List<Member> serving() {
        return members.stream()
                .filter(member -> member.presence() != 0)
                .sorted(Comparator.comparingLong(Member::presence))
                .toList();
    }

    public Roster roster() {
        return new Roster(
                lastPresence, serving().stream().map(Member::presence).collect(Collectors.toUnmodifiableSet()));
    }

    /** Adds it, or replaces the one with its id. */
    Directory with(Member next) {
        List<Member> all = Stream.concat(members.stream().filter(member -> member.id() != next.id()), Stream.of(next))
                .sorted(Comparator.comparingInt(Member::id))
                .toList();
        return new Directory(
                format,
                founders,
                Math.max(lastNodeId, next.id()),
                Math.max(lastPresence, next.presence()),
                all,
                places);
    }

    Directory with(int group, Place place) {
        List<Place> all = new ArrayList<>(places);
        all.set(group, place);
        return new Directory(format, founders, lastNodeId, lastPresence, members, all);
    }

    /** Whether it is to be removed, and needed for the definitions at most. */
    boolean isDismissed(Member member) {
        return member.wish() == Nodes.Wish.REMOVED
                && places.stream().skip(1).noneMatch(place -> place.holders().contains(member.id()));
    }
}
