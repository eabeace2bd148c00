package io.crossdock.core.engine.resident;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Client;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.StoredTable;
import io.crossdock.core.engine.queue.store.QueueStates;
import io.crossdock.core.engine.table.Table;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The definitions of a shard's resident queues, by name, by id and by the topics that they take. */
public final class Residents {
    private static final byte[] NONE = {};
    private static final int QUEUE_BYTES = 140;
    private static final int PROFILE_BYTES = 1_500;
    private static final int USER_BYTES = 120;

    /** A queue with its subscriptions. */
    public static final class Row {
        public final Resident resident;
        private final byte[] subscriptions;

        private Row(Resident resident, byte[] subscriptions) {
            this.resident = resident;
            this.subscriptions = subscriptions;
        }

        public List<Subscription> subscriptions() {
            return PackedSubscriptions.all(subscriptions);
        }

        public @Nullable Subscription subscription(String id) {
            return PackedSubscriptions.find(subscriptions, id);
        }

        public int countSubscriptions() {
            return PackedSubscriptions.count(subscriptions);
        }

        public ResidentQueue whole() {
            return with(subscriptions());
        }

        /** As it would be with these subscriptions. */
        public ResidentQueue with(List<Subscription> given) {
            return new ResidentQueue(resident.namespace(), resident.id, resident.owner(), resident.spec(given));
        }
    }

    /** Is told of each subscription as it is applied. */
    public interface Observer {
        /** So many subscriptions now have this one's filter. */
        void subscribed(long namespace, TopicFilter filter, int crowd);

        void unsubscribed(long namespace);
    }

    /** One user's queues of one protocol. The queues share its name. */
    private static final class Ownership {
        final String user;
        long queues;

        Ownership(String user) {
            this.user = user;
        }
    }

    private static final class Namespace {
        final SubscriptionIndex index = new SubscriptionIndex();
        final QueueStates.Totals totals = new QueueStates.Totals();
        final Map<String, Map<String, Ownership>> byProtocol = new HashMap<>();
        final Set<Long> measured = new TreeSet<>();
        final List<SlicedMatch> matching = new ArrayList<>(0);
        long queues;
        long heapBytes;
    }

    private final Table<Row> byName = new Table<>((one, other) -> one.resident.namespace() != other.resident.namespace()
            ? Long.compare(one.resident.namespace(), other.resident.namespace())
            : one.resident.name.compareTo(other.resident.name));
    private final Table<Resident> byId = new Table<>((one, other) -> Long.compare(one.id, other.id));
    private final Table<Profile> profiles = new Table<>((one, other) -> Long.compare(one.number, other.number));
    private final Map<Profile.Key, Profile> profilesByKey = new HashMap<>();
    private final Map<Long, Namespace> namespaces = new TreeMap<>();
    /** The ids of the generated queues, by the incarnation of their owners. */
    private final Map<Long, Set<Long>> generated = new TreeMap<>();

    private final Profile blank = blank(0, 0);
    private long lastProfile;
    private long highestId;

    public @Nullable Observer observer;

    private static Profile blank(long number, long namespace) {
        return new Profile(number, new Profile.Key(namespace, "", QueueSpec.Scope.SESSION, Settings.NONE, ""));
    }

    private static Row probe(long namespace, String name) {
        return new Row(new Resident(0, name, blank(0, namespace), "", ""), NONE);
    }

    public @Nullable Row find(long namespace, String name) {
        return byName.get(probe(namespace, name));
    }

    public @Nullable Resident resident(long id) {
        return ResidentIds.contains(id) ? byId.get(new Resident(id, "", blank, "", "")) : null;
    }

    public @Nullable Row find(long id) {
        Resident resident = resident(id);
        return resident == null ? null : byName.get(new Row(resident, NONE));
    }

    /** A namespace's queues whose names come after this one, in order. Nothing may be applied while it is read. */
    public Stream<Row> after(long namespace, String name) {
        return StreamSupport.stream(byName.from(probe(namespace, name + '\0')).spliterator(), false)
                .takeWhile(row -> row.resident.namespace() == namespace);
    }

    public Table.Snapshot<Row> snapshot() {
        return byName.snapshot();
    }

    /** Gives a queue once for each of its subscriptions that takes the message. */
    public void match(
            long namespace, Topic topic, Message message, @Nullable Client publisher, Consumer<Resident> taker) {
        Namespace found = namespaces.get(namespace);
        if (found != null) {
            found.index.match(topic, message, publisher, taker);
        }
    }

    /** As {@link #match}, for a crowd. Null if the namespace has had no queue here. */
    public @Nullable SlicedMatch beginMatch(long namespace, Topic topic, Message message, @Nullable Client publisher) {
        Namespace found = namespaces.get(namespace);
        return found == null ? null : new SlicedMatch(found.index, found.matching, topic, message, publisher);
    }

    /** The generated queues whose owners' incarnation passes the test. */
    public List<Long> generatedBy(LongPredicate incarnations) {
        return generated.entrySet().stream()
                .filter(each -> incarnations.test(each.getKey()))
                .flatMap(each -> each.getValue().stream())
                .toList();
    }

    /** The highest id that has ever been given out here. */
    public long highestId() {
        return highestId;
    }

    /** Those that have had any. */
    public Set<Long> namespaces() {
        return Collections.unmodifiableSet(namespaces.keySet());
    }

    /** The totals of a resident queue's namespace. Null for any other queue. */
    public QueueStates.@Nullable Totals totalsOfQueue(long id) {
        Resident resident = resident(id);
        return resident == null ? null : totals(resident.namespace());
    }

    public QueueStates.Totals totals(long namespace) {
        return read(namespace, found -> found.totals, new QueueStates.Totals());
    }

    public long count(long namespace) {
        return read(namespace, found -> found.queues, 0L);
    }

    public long heapBytes(long namespace) {
        return read(namespace, found -> found.heapBytes, 0L);
    }

    /** The ids of the queues that have metrics of their own. */
    public Set<Long> measured(long namespace) {
        return read(namespace, found -> found.measured, Set.of());
    }

    private <T> T read(long namespace, Function<Namespace, T> question, T otherwise) {
        Namespace found = namespaces.get(namespace);
        return found == null ? otherwise : question.apply(found);
    }

    /** How many queues each user has of each protocol. Those whose principal does not begin with this name count as one. */
    public Map<Owner, Long> countByOwner(long namespace, String user) {
        Map<Owner, Long> counts = new HashMap<>();
        read(namespace, found -> found.byProtocol, Map.<String, Map<String, Ownership>>of())
                .forEach((protocol, users) -> users.values()
                        .forEach(each -> counts.merge(
                                new Owner(each.user.startsWith(user) ? each.user : "", "", protocol, 0),
                                each.queues,
                                Long::sum)));
        return counts;
    }

    /** At most what a new queue takes, with its subscriptions. */
    public static long heapBytes(QueueSpec spec) {
        return QUEUE_BYTES
                + Binary.sizeOf(spec.name())
                + spec.subscriptions().stream().mapToLong(Residents::heapBytes).sum();
    }

    public static long heapBytes(Subscription subscription) {
        return SubscriptionIndex.heapBytes(subscription, 0) + Binary.sizeOf(subscription.id());
    }

    /** Returns the namespace that has changed. */
    public long apply(ResidentChange change) {
        if (change instanceof ResidentChange.Defined defined) {
            define(defined.queue());
            return defined.queue().namespace();
        }
        return change instanceof ResidentChange.Subscribed subscribed
                ? subscribe(subscribed)
                : remove(((ResidentChange.Released) change).queueId());
    }

    private void define(ResidentQueue queue) {
        QueueSpec spec = queue.spec();
        remove(queue.id());
        Profile profile = profilesByKey.computeIfAbsent(
                new Profile.Key(
                        queue.namespace(), queue.owner().protocol(), spec.scope(), spec.settings(), spec.attribute()),
                key -> new Profile(++lastProfile, key));
        if (profile.queues == 0) {
            profiles.put(profile);
        }
        Row row = enter(
                queue.id(),
                spec.name(),
                profile,
                queue.owner().user(),
                queue.owner().clientId(),
                PackedSubscriptions.of(spec.subscriptions()));
        byName.put(row);
        byId.put(row.resident);
        Namespace namespace = requireNonNull(namespaces.get(queue.namespace()));
        row.subscriptions().forEach(each -> index(namespace, row.resident, each));
    }

    /** Counts a queue that its caller puts in the tables and the index. */
    private Row enter(long id, String name, Profile profile, String user, String clientId, byte[] subscriptions) {
        Namespace namespace = namespaces.computeIfAbsent(profile.key.namespace(), unused -> new Namespace());
        Ownership owner = namespace
                .byProtocol
                .computeIfAbsent(profile.key.protocol(), unused -> new HashMap<>())
                .computeIfAbsent(user, Ownership::new);
        Row row = new Row(new Resident(id, name, profile, owner.user, clientId), subscriptions);
        namespace.heapBytes += heapBytes(row)
                + (profile.queues++ == 0 ? PROFILE_BYTES : 0)
                + (owner.queues++ == 0 ? USER_BYTES + user.length() : 0);
        namespace.queues++;
        if (profile.key.scope() == QueueSpec.Scope.CLIENT) {
            namespace.measured.add(id);
        }
        if (ResidentIds.isGenerated(id)) {
            generated
                    .computeIfAbsent(GeneratedName.runOf(name), unused -> new TreeSet<>())
                    .add(id);
        } else {
            highestId = Math.max(highestId, id);
        }
        return row;
    }

    private static long heapBytes(Row row) {
        return QUEUE_BYTES + (long) Binary.sizeOf(row.resident.name) + row.subscriptions.length;
    }

    private void index(Namespace namespace, Resident resident, Subscription subscription) {
        int crowd = namespace.index.add(resident, subscription);
        namespace.matching.forEach(match -> match.subscribed(resident, subscription));
        namespace.heapBytes += SubscriptionIndex.heapBytes(subscription, crowd - 1);
        if (observer != null) {
            observer.subscribed(resident.namespace(), subscription.filter(), crowd);
        }
    }

    private void unindex(Namespace namespace, Resident resident, Subscription subscription) {
        namespace.heapBytes -=
                SubscriptionIndex.heapBytes(subscription, namespace.index.remove(resident, subscription));
        if (observer != null) {
            observer.unsubscribed(resident.namespace());
        }
    }

    private long subscribe(ResidentChange.Subscribed change) {
        Row row = find(change.queueId());
        if (row == null) {
            return 0;
        }
        Namespace namespace = requireNonNull(namespaces.get(row.resident.namespace()));
        Subscription old = row.subscription(change.subscriptionId());
        if (old != null) {
            unindex(namespace, row.resident, old);
        }
        Subscription added = change.subscription();
        if (added != null) {
            index(namespace, row.resident, added);
        }
        Row next =
                new Row(row.resident, PackedSubscriptions.replace(row.subscriptions, change.subscriptionId(), added));
        byName.put(next);
        namespace.heapBytes += heapBytes(next) - heapBytes(row);
        return row.resident.namespace();
    }

    /** Returns the queue's namespace, or zero if there is no such queue. */
    public long remove(long id) {
        Row row = find(id);
        if (row == null) {
            return 0;
        }
        Resident resident = row.resident;
        Namespace namespace = requireNonNull(namespaces.get(resident.namespace()));
        byName.remove(row);
        byId.remove(resident);
        row.subscriptions().forEach(each -> unindex(namespace, resident, each));
        namespace.measured.remove(id);
        if (ResidentIds.isGenerated(id)) {
            generated.computeIfPresent(
                    GeneratedName.runOf(resident.name), (run, ids) -> ids.remove(id) && ids.isEmpty() ? null : ids);
        }
        namespace.queues--;
        namespace.heapBytes -= heapBytes(row);
        Map<String, Ownership> users = requireNonNull(namespace.byProtocol.get(resident.profile.key.protocol()));
        if (--requireNonNull(users.get(resident.user)).queues == 0) {
            users.remove(resident.user);
            namespace.heapBytes -= USER_BYTES + resident.user.length();
        }
        if (--resident.profile.queues == 0) {
            profiles.remove(resident.profile);
            profilesByKey.remove(resident.profile.key);
            namespace.heapBytes -= PROFILE_BYTES;
        }
        return resident.namespace();
    }

    /** Tells the listener of each queue that goes. */
    public void drop(long namespace, LongConsumer listener) {
        for (Row row : after(namespace, "").toList()) {
            listener.accept(row.resident.id);
            remove(row.resident.id);
        }
        namespaces.remove(namespace);
    }

    public StoredTable<Profile> profileTable() {
        return new StoredTable<>(profiles, Profile::write, in -> {
            Profile profile = Profile.read(in);
            profilesByKey.put(profile.key, profile);
            lastProfile = profile.number;
            return profile;
        });
    }

    /** The profiles must be restored before it. */
    public StoredTable<Row> table() {
        return new StoredTable<>(byName, Residents::write, this::restore, this::indexRestored);
    }

    private Row restore(ByteBuf in) {
        return enter(
                Binary.readNumber(in),
                Binary.readText(in),
                requireNonNull(profiles.get(new Profile(Binary.readNumber(in), blank.key))),
                Binary.readText(in),
                Binary.readText(in),
                Binary.readBytes(in));
    }

    /** It goes in order of id, in which each row is added to the end of a table rather than somewhere within it. */
    private void indexRestored() {
        long[] ids = StreamSupport.stream(byName.spliterator(), false)
                .mapToLong(row -> row.resident.id)
                .toArray();
        Arrays.sort(ids);
        Row[] inOrder = new Row[ids.length];
        byName.forEach(row -> inOrder[Arrays.binarySearch(ids, row.resident.id)] = row);
        for (Row row : inOrder) {
            Namespace namespace = requireNonNull(namespaces.get(row.resident.namespace()));
            byId.put(row.resident);
            PackedSubscriptions.forEach(
                    row.subscriptions,
                    topic -> namespace.heapBytes += namespace.index.addTopic(row.resident, topic),
                    other -> index(namespace, row.resident, other));
        }
    }

    private static void write(ByteBuf out, Row row) {
        Binary.writeNumber(out, row.resident.id);
        Binary.writeText(out, row.resident.name);
        Binary.writeNumber(out, row.resident.profile.number);
        Binary.writeText(out, row.resident.user);
        Binary.writeText(out, row.resident.owner().clientId());
        Binary.writeBytes(out, row.subscriptions);
    }

    public void write(ByteBuf out) {
        Binary.writeNumber(out, highestId);
    }

    public void read(ByteBuf in) {
        highestId = Binary.readNumber(in);
    }
}
