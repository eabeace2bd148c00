package io.crossdock.core.engine.resident;

import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.routing.Binding;
import io.crossdock.core.engine.routing.TopicTree;
import io.crossdock.core.engine.selector.Selector;
import io.crossdock.core.engine.table.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The subscriptions of one namespace's resident queues on one shard. A fleet's filters are mostly one topic, or all under
 * one topic, and each of those takes only an entry in a map. The other filters are in trees.
 */
final class SubscriptionIndex {
    /** One subscription. A queue stands for a plain one itself. */
    interface Member {
        Resident resident();
    }

    /** It equals any other of its queue and id. */
    private record Special(
            Resident resident,
            String id,
            @Nullable Selector selector,
            @Nullable String exceptClient) implements Member {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Special that && resident.id == that.resident.id && id.equals(that.id);
        }

        @Override
        public int hashCode() {
            return Long.hashCode(resident.id) + id.hashCode();
        }
    }

    private static final Comparator<Member> BY_QUEUE = (one, other) -> one.resident().id != other.resident().id
            ? Long.compare(one.resident().id, other.resident().id)
            : idOf(one).compareTo(idOf(other));

    /** The values are a member, or a table of several. */
    private final Map<String, Object> byTopic = new HashMap<>();

    private final Map<String, Object> byPrefix = new HashMap<>();
    private final TopicTree<Member> others = new TopicTree<>();

    /** The filters that begin with a wildcard, and so do not match the topics that begin with {@code $}. */
    private final TopicTree<Member> unreserved = new TopicTree<>();

    private int inTrees;

    private static String idOf(Member member) {
        return member instanceof Special special ? special.id() : "";
    }

    private static Member memberOf(Resident resident, Subscription subscription) {
        return PackedSubscriptions.isPlain(subscription)
                ? resident
                : new Special(
                        resident,
                        subscription.id(),
                        Selector.parseStored(subscription.selector()),
                        subscription.exceptClient());
    }

    /** How many literal levels the key of a map is made of, or zero if the filter belongs in a tree. */
    private static int keyLevels(TopicFilter filter) {
        List<TopicFilter.Level> levels = filter.levels();
        int literals = 0;
        while (literals < levels.size() && levels.get(literals).kind() == TopicFilter.Kind.LITERAL) {
            literals++;
        }
        boolean isPrefix =
                literals == levels.size() - 1 && levels.get(literals).kind() == TopicFilter.Kind.ZERO_OR_MORE;
        // Another protocol's level may hold a slash, and then matches no topic.
        boolean hasSlash = levels.stream().anyMatch(level -> level.text().indexOf('/') >= 0);
        return !hasSlash && (isPrefix || literals == levels.size()) ? literals : 0;
    }

    private static String keyOf(TopicFilter filter, int levels) {
        return filter.levels().stream()
                .limit(levels)
                .map(TopicFilter.Level::text)
                .collect(Collectors.joining("/"));
    }

    private TopicTree<Member> treeOf(TopicFilter filter) {
        return filter.matchesReserved() || filter.levels().get(0).kind() == TopicFilter.Kind.LITERAL
                ? others
                : unreserved;
    }

    /** Returns how many subscriptions now have the same filter. */
    int add(Resident resident, Subscription subscription) {
        TopicFilter filter = subscription.filter();
        Member member = memberOf(resident, subscription);
        int levels = keyLevels(filter);
        if (levels == 0) {
            inTrees++;
            return treeOf(filter).add(filter, member);
        }
        return add(levels == filter.levels().size() ? byTopic : byPrefix, keyOf(filter, levels), member);
    }

    /** As {@link #add}, for a plain subscription to one topic, and returns its {@link #heapBytes}. */
    long addTopic(Resident resident, String topic) {
        return keyedBytes(topic, add(byTopic, topic, resident) - 1);
    }

    private static int add(Map<String, Object> index, String key, Member member) {
        Object old = index.putIfAbsent(key, member);
        if (old == null) {
            return 1;
        }
        Table<Member> crowd = old instanceof Member ? new Table<>(BY_QUEUE) : crowd(old);
        if (old instanceof Member first) {
            crowd.put(first);
            index.put(key, crowd);
        }
        crowd.put(member);
        return crowd.size();
    }

    /** Returns how many subscriptions still have the same filter. */
    int remove(Resident resident, Subscription subscription) {
        TopicFilter filter = subscription.filter();
        Member member = memberOf(resident, subscription);
        int levels = keyLevels(filter);
        if (levels == 0) {
            inTrees--;
            return treeOf(filter).remove(filter, member);
        }
        Object now = (levels == filter.levels().size() ? byTopic : byPrefix)
                .computeIfPresent(keyOf(filter, levels), (key, old) -> {
                    if (old instanceof Member) {
                        return null;
                    }
                    Table<Member> crowd = crowd(old);
                    crowd.remove(member);
                    return crowd.size() == 1 ? crowd.iterator().next() : crowd;
                });
        return now == null ? 0 : now instanceof Table<?> crowd ? crowd.size() : 1;
    }

    @SuppressWarnings("unchecked")
    private static Table<Member> crowd(Object members) {
        return (Table<Member>) members;
    }

    /** What a subscription takes here, if so many others have its filter. */
    static long heapBytes(Subscription subscription, int others) {
        TopicFilter filter = subscription.filter();
        String selector = subscription.selector();
        long ownBytes = PackedSubscriptions.isPlain(subscription)
                ? 0
                : 160 + 2L * subscription.id().length() + (selector == null ? 0 : 40L * selector.length());
        int levels = keyLevels(filter);
        if (levels > 0) {
            return ownBytes + keyedBytes(keyOf(filter, levels), others);
        }
        long textBytes = filter.levels().stream()
                .mapToLong(level -> Binary.sizeOf(level.text()))
                .sum();
        return ownBytes + (others == 0 ? 130L * filter.levels().size() + textBytes : 64);
    }

    private static long keyedBytes(String key, int others) {
        return others == 0 ? 88L + Binary.sizeOf(key) : others == 1 ? 160 : 8;
    }

    /** Gives a queue once for each of its subscriptions that takes the message. */
    void match(Topic topic, Message message, @Nullable Client publisher, Consumer<Resident> taker) {
        Consumer<Member> offer = member -> offer(member, message, publisher, taker);
        forEachGroup(topic, offer, crowd -> crowd.forEach(offer));
    }

    /** The members whose filters match the topic now. Later changes of the index do not show in it. */
    Iterator<Member> snapshot(Topic topic) {
        List<Member> few = new ArrayList<>();
        List<Iterable<Member>> groups = new ArrayList<>(List.of(few));
        forEachGroup(topic, few::add, crowd -> groups.add(crowd.snapshot()));
        Iterator<Iterable<Member>> rest = groups.iterator();
        // A stream's flatMap would read each group whole.
        return new Iterator<>() {
            private Iterator<Member> group = Collections.emptyIterator();

            @Override
            public boolean hasNext() {
                while (!group.hasNext() && rest.hasNext()) {
                    group = rest.next().iterator();
                }
                return group.hasNext();
            }

            @Override
            public Member next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return group.next();
            }
        };
    }

    static void offer(Member member, Message message, @Nullable Client publisher, Consumer<Resident> taker) {
        if (!(member instanceof Special special) || accepts(special, message, publisher)) {
            taker.accept(member.resident());
        }
    }

    private void forEachGroup(Topic topic, Consumer<Member> single, Consumer<Table<Member>> crowds) {
        String name = topic.name();
        offerAll(byTopic.get(name), single, crowds);
        if (!byPrefix.isEmpty()) {
            offerAll(byPrefix.get(name), single, crowds);
            for (int end = name.indexOf('/'); end >= 0; end = name.indexOf('/', end + 1)) {
                offerAll(byPrefix.get(name.substring(0, end)), single, crowds);
            }
        }
        if (inTrees > 0) {
            others.match(topic).forEach(single);
            if (name.charAt(0) != '$') {
                unreserved.match(topic).forEach(single);
            }
        }
    }

    private static void offerAll(@Nullable Object members, Consumer<Member> single, Consumer<Table<Member>> crowds) {
        if (members instanceof Member only) {
            single.accept(only);
        } else if (members != null) {
            crowds.accept(crowd(members));
        }
    }

    private static boolean accepts(Special special, Message message, @Nullable Client publisher) {
        return !Binding.isOwn(publisher, special.resident().profile.key.protocol(), special.exceptClient())
                && (special.selector() == null || special.selector().matches(message, 0));
    }
}
