package io.crossdock.core.engine.queue;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Client;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.Overview;
import io.crossdock.api.admin.ResidentFigures;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.QueuePolicy;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.catalog.ShardInterests;
import io.crossdock.core.engine.journal.WriteResult;
import io.crossdock.core.engine.memory.DefinitionPool;
import io.crossdock.core.engine.queue.store.PackedQueue;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.QueueStates;
import io.crossdock.core.engine.resident.Profile;
import io.crossdock.core.engine.resident.Resident;
import io.crossdock.core.engine.resident.ResidentChange;
import io.crossdock.core.engine.resident.Residents;
import io.crossdock.core.engine.resident.SlicedMatch;
import io.crossdock.core.engine.routing.Guard;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Gives resident queues their leaders while they are used, and takes those away again. An idle queue has none: it takes a
 * message as a few more bytes of its {@link PackedQueue}. Owned by the shard's loop.
 */
public final class ResidentLeaders implements Residents.Observer {
    private static final int LEADER_BYTES = 3_000;

    /** So many leaders are kept for a while after their last use, and their counts for good. */
    private static final int SPARE_LEADERS = 512;

    private static final long SPARE_MILLIS = 10_000;
    private static final int MAX_SCANNED = 16_384;
    private static final int MAX_WOKEN = 1_024;
    private static final int MAX_TRACED = 64;
    private static final int MAX_POLICIES = 1_024;

    private final QueueHost host;
    private final QueueStates states;
    private final Residents residents;
    private final LongFunction<QueueHost.@Nullable Neighbours> namespaces;
    private final Map<Long, QueueLeader> leaders;

    /** The leaders that this has made, the one that was looked at longest ago first. */
    private final Map<Long, QueueLeader> awake = new LinkedHashMap<>();

    /** The queues whose end is on its way to the journal. */
    private final Set<Long> ending = new HashSet<>();

    private final Set<Long> setAside = new TreeSet<>();
    private final Map<Long, InterestKeeper> interests = new TreeMap<>();
    private final Map<List<Object>, QueueDefinition> templates = new HashMap<>();

    /** By namespace, the name after which its queues are still to be held to their policies. */
    private final Map<Long, String> reviews = new TreeMap<>();

    private final Gatherings gatherings;

    private long expirySweptTo;
    private int wokenSinceRest;
    private boolean stopped;

    ResidentLeaders(
            QueueHost host,
            QueueStates states,
            Residents residents,
            LongFunction<QueueHost.@Nullable Neighbours> namespaces,
            Map<Long, QueueLeader> leaders) {
        this.host = host;
        this.states = states;
        this.residents = residents;
        this.namespaces = namespaces;
        this.leaders = leaders;
        gatherings = new Gatherings(host.loop());
        residents.observer = this;
        states.onOutgrown(id -> host.loop().execute(() -> ensureLeader(id)));
    }

    /** Call it once the catalog's queues have been defined. */
    public void start() {
        states.ids().stream().sorted().forEach(this::ensureLeader);
        residents.namespaces().forEach(namespace -> reviews.put(namespace, ""));
    }

    boolean exists(long queueId) {
        return residents.resident(queueId) != null;
    }

    /** Whether the queue is resident here, and is to stay so. */
    public boolean serves(long queueId) {
        return exists(queueId) && !isLeaving(queueId);
    }

    private boolean owns(long queueId) {
        return host.layout().get().owns(host.shard(), ResidentIds.slotOf(queueId));
    }

    /** Queues have come or gone, with their slots. */
    public void slotsMoved() {
        start();
        interests.values().forEach(InterestKeeper::unsubscribed);
    }

    private boolean isLeaving(long queueId) {
        return !owns(queueId)
                || (!ending.isEmpty() && ending.contains(queueId))
                || (!setAside.isEmpty() && setAside.contains(queueId));
    }

    private void ensureLeader(long queueId) {
        if (!leaders.containsKey(queueId)) {
            wake(queueId);
        }
    }

    /** Makes the leader of a queue that has none. Null if there is no such resident queue. */
    @Nullable
    QueueLeader wake(long queueId) {
        Resident resident =
                stopped || !ResidentIds.contains(queueId) || isLeaving(queueId) ? null : residents.resident(queueId);
        QueueHost.Neighbours namespace = resident == null ? null : namespaces.apply(resident.namespace());
        if (resident == null || namespace == null) {
            return null;
        }
        QueueLeader leader = new QueueLeader(host, namespace, definitionOf(resident, namespace), states.get(queueId));
        leader.onHoldingProducers = holds -> tellIfFull(queueId, namespace, holds);
        leaders.put(queueId, leader);
        awake.put(queueId, leader);
        gatherings.woken(queueId);
        host.memory().definitions().add(LEADER_BYTES);
        if (awake.size() > SPARE_LEADERS && ++wokenSinceRest == SPARE_LEADERS / 4) {
            host.loop().execute(() -> restSome(SPARE_LEADERS));
        }
        return leader;
    }

    /** The leader's definition has no subscriptions, since only the index needs those. */
    private QueueDefinition definitionOf(Resident resident, QueueHost.Neighbours namespace) {
        QueueDefinition template = templateOf(resident, namespace.catalog(), true);
        return new QueueDefinition(
                resident.id,
                host.shard(),
                resident.owner(),
                resident.spec(List.of()),
                template.effective(),
                template.policy());
    }

    /** The definition of some queue with the same settings. */
    private QueueDefinition templateOf(Resident resident, Catalog catalog, boolean inherits) {
        if (ResidentIds.isGenerated(resident.id)) {
            // Policies pick these by name too.
            return catalog.resolve(resident.id, host.shard(), resident.owner(), resident.spec(List.of()));
        }
        if (templates.size() > MAX_POLICIES) {
            templates.clear();
        }
        return templates.computeIfAbsent(
                List.of(resident.profile, inherits ? catalog.inherited(resident.name) : Settings.NONE),
                key -> catalog.resolve(resident.id, host.shard(), resident.owner(), resident.spec(List.of())));
    }

    /** Has a queue's leader take up its definition, once a change of that is applied. */
    public void redefined(long queueId) {
        Resident resident = serves(queueId) ? residents.resident(queueId) : null;
        QueueLeader leader = awake.get(queueId);
        if (resident != null && leader != null) {
            leader.redefine(definitionOf(resident, leader.neighbours));
            tellIfFull(queueId, leader.neighbours, host.pressure().isFull(queueId));
        } else if (resident != null) {
            review(resident);
        }
    }

    /** Tells the routers of a full queue's subscriptions again, once a change of those is applied. */
    public void resubscribed(long queueId) {
        QueueLeader leader = awake.get(queueId);
        if (leader != null && host.pressure().isFull(queueId)) {
            tellIfFull(queueId, leader.neighbours, true);
        }
    }

    private void tellIfFull(long queueId, QueueHost.Neighbours namespace, boolean isFull) {
        Residents.Row row = isFull && awake.containsKey(queueId) ? residents.find(queueId) : null;
        if (!stopped) {
            keeper(namespace)
                    .setFull(
                            queueId,
                            row == null
                                    ? null
                                    : new ShardInterests.Full(queueId, row.resident.name, row.subscriptions()));
        }
    }

    /** The defaults of a namespace have changed. */
    public void review(long namespace) {
        gatherings.dropAll();
        templates.clear();
        reviews.put(namespace, "");
        List.copyOf(awake.values()).stream()
                .filter(leader -> leader.neighbours.namespace() == namespace)
                .forEach(leader -> redefined(leader.id()));
    }

    /** An idle queue needs a leader if it is over its limits, or is to expire. */
    private void review(Resident resident) {
        QueueHost.Neighbours namespace = namespaces.apply(resident.namespace());
        if (namespace != null) {
            QueuePolicy policy = templateOf(resident, namespace.catalog(), true).policy();
            PackedQueue packed = states.packed(resident.id);
            if (policy.expiresAfterMillis() > 0
                    || states.isUnpacked(resident.id)
                    || (packed != null
                            && (packed.sizeBytes() >= host.diskShareBytes()
                                    || policy.isOverLimit(packed.messages(), packed.sizeBytes())))) {
                ensureLeader(resident.id);
            }
        }
    }

    /** The catalog has a queue with this id. If that is a resident one, it was set aside. */
    void release(long queueId) {
        if (exists(queueId) && !ending.contains(queueId)) {
            setAside.add(queueId);
            QueueLeader leader = awake.get(queueId);
            forget(queueId);
            if (leader != null) {
                tellIfFull(queueId, leader.neighbours, false);
            }
        }
    }

    /** Call it once the host has reached the version of the catalog that has those queues, since the next leader needs that too. */
    public void storeReleases() {
        for (long queueId : List.copyOf(setAside)) {
            host.accumulator().append(new ResidentChange.Released(queueId));
            dropping(queueId);
        }
    }

    /** Call it before or just after the record that ends the queue is appended. */
    void dropping(long queueId) {
        setAside.remove(queueId);
        forget(queueId);
        if (exists(queueId)) {
            ending.add(queueId);
            host.accumulator().synced().onComplete(done -> ending.remove(queueId));
        }
    }

    void forget(long queueId) {
        if (awake.remove(queueId) != null) {
            host.memory().definitions().add(-LEADER_BYTES);
        }
    }

    /** Ends the leaders of a namespace that has been deleted. */
    public void dropNamespace(long namespace) {
        for (QueueLeader leader : List.copyOf(awake.values())) {
            if (leader.neighbours.namespace() == namespace) {
                end(leader, Refusal.gone("the namespace has been deleted"));
            }
        }
        interests.remove(namespace);
    }

    private void end(QueueLeader leader, Refusal why) {
        forget(leader.id());
        leaders.remove(leader.id());
        leader.stop(why);
    }

    private void restSome(int limit) {
        wokenSinceRest = 0;
        for (QueueLeader leader : awake.values().stream().limit(limit).toList()) {
            boolean isSpare =
                    awake.size() <= SPARE_LEADERS && (leader.hasCounts() || leader.use.idleMillis() < SPARE_MILLIS);
            if (!isSpare && leader.isAtRest()) {
                leader.overflow.handOver();
                end(leader, Refusal.unavailable("the queue is idle"));
                states.pack(leader.id());
            } else {
                awake.put(leader.id(), requireNonNull(awake.remove(leader.id())));
            }
        }
    }

    public void tick() {
        restSome(4 * MAX_WOKEN);
        wakeExpiring();
        for (long namespace : List.copyOf(reviews.keySet())) {
            List<Residents.Row> rows = residents
                    .after(namespace, requireNonNull(reviews.remove(namespace)))
                    .limit(2L * MAX_WOKEN)
                    .toList();
            rows.forEach(row -> review(row.resident));
            if (rows.size() == 2 * MAX_WOKEN) {
                reviews.put(namespace, rows.get(rows.size() - 1).resident.name);
            }
        }
        List.copyOf(interests.values()).forEach(InterestKeeper::tick);
    }

    /** Has a namespace's interests looked after, even if nothing here uses them. */
    public void keepInterests(QueueHost.Neighbours namespace) {
        if (residents.count(namespace.namespace()) > 0
                || !namespace.catalog().interests(host.shard()).isEmpty()) {
            keeper(namespace);
        }
    }

    private void wakeExpiring() {
        if (residents.namespaces().stream().allMatch(namespace -> residents.totals(namespace).expiring == 0)) {
            return;
        }
        long nowMillis = host.loop().nowMillis();
        List<Long> due = new ArrayList<>();
        Iterator<PackedQueue> rows = states.packedFrom(expirySweptTo).iterator();
        for (int scanned = 0; scanned < MAX_SCANNED && due.size() < MAX_WOKEN && rows.hasNext(); scanned++) {
            PackedQueue row = rows.next();
            if (row.earliestExpiryMillis() != 0 && row.earliestExpiryMillis() <= nowMillis) {
                due.add(row.id());
            }
        }
        expirySweptTo = rows.hasNext() ? rows.next().id() : 0;
        due.forEach(this::ensureLeader);
    }

    private InterestKeeper keeper(QueueHost.Neighbours namespace) {
        return interests.computeIfAbsent(
                namespace.namespace(), unused -> new InterestKeeper(host, namespace, residents));
    }

    /** See {@link InterestKeeper#cover}. */
    public @Nullable Future<Void> cover(QueueHost.Neighbours namespace, List<Subscription> subscriptions) {
        return keeper(namespace)
                .cover(subscriptions.stream().map(Subscription::filter).toList());
    }

    @Override
    public void subscribed(long namespace, TopicFilter filter, int crowd) {
        InterestKeeper keeper = interests.get(namespace);
        if (keeper != null) {
            keeper.subscribed(filter, crowd);
        }
    }

    @Override
    public void unsubscribed(long namespace) {
        InterestKeeper keeper = interests.get(namespace);
        if (keeper != null) {
            keeper.unsubscribed();
        }
    }

    /** Finds the queues that take a message, and wakes none. */
    public Audience audience(
            long namespaceId, Message message, @Nullable Client publisher, @Nullable String log, long[] slots) {
        QueueHost.Neighbours namespace = namespaces.apply(namespaceId);
        if (namespace == null || !(message.address() instanceof Topic topic)) {
            return Audience.NOBODY;
        }
        Guard guard = namespace.guard(topic, log);
        if (guard == null) {
            return Audience.NOBODY;
        }
        keeper(namespace).beforeMatch();
        Sorter sorter = new Sorter(namespace, guard, topic, message);
        Audience gathered = slots.length == 0 && log == null
                ? gatherings.take(namespaceId, publisher, message, sorter::admits)
                : null;
        if (gathered != null) {
            return gathered;
        }
        residents.match(
                namespaceId,
                topic,
                message,
                publisher,
                slots.length == 0 ? sorter : onlyIn(BitSet.valueOf(slots), sorter));
        Audience found = sorter.audience();
        Map<QueuePolicy, long[]> idle = found.idle();
        // A trace sees only what leaders do.
        if (namespace.watch().isOn()
                && idle.values().stream().mapToInt(ids -> ids.length).sum() <= MAX_TRACED) {
            idle.values().stream().flatMapToLong(Arrays::stream).forEach(sorter.led::add);
            return new Audience(sorter.led.toArray(), Map.of());
        }
        return found;
    }

    /** Finds the queues for a broadcast that is about to come, without holding up the loop. See {@link Gatherings}. */
    public Future<Void> gather(long namespaceId, Message message, @Nullable Client publisher) {
        QueueHost.Neighbours namespace = namespaces.apply(namespaceId);
        if (namespace == null
                || !(message.address() instanceof Topic topic)
                || gatherings.isFull()
                || host.layout().get().move() != null) {
            return Futures.done();
        }
        Guard guard = namespace.guard(topic, null);
        SlicedMatch match = guard == null ? null : residents.beginMatch(namespaceId, topic, message, publisher);
        if (guard == null || match == null) {
            return Futures.done();
        }
        Sorter sorter = new Sorter(namespace, guard, topic, message);
        return gatherings.begin(new Gatherings.Key(namespaceId, publisher), message, match, sorter, sorter::audience);
    }

    /** An audience that was gathered under another layout may lack queues, or have some that have left. */
    void layoutChanged() {
        gatherings.dropAll();
    }

    private static Consumer<Resident> onlyIn(BitSet slots, Consumer<Resident> taker) {
        return resident -> {
            if (slots.get(ResidentIds.slotOf(resident.id))) {
                taker.accept(resident);
            }
        };
    }

    /** Sorts the queues that match into an audience. Most are like the one before, so it remembers what it found for that. */
    private final class Sorter implements Consumer<Resident> {
        final Audience.Ids led = new Audience.Ids();
        final Map<QueuePolicy, Audience.Ids> idle = new LinkedHashMap<>();

        private final Catalog catalog;
        private final Guard guard;
        private final Topic topic;
        private final Message message;
        private final boolean inherits;
        private @Nullable String lastUser;
        private boolean userPasses;
        private @Nullable Profile lastProfile;
        private Audience.Ids lastIds = led;

        Sorter(QueueHost.Neighbours namespace, Guard guard, Topic topic, Message message) {
            catalog = namespace.catalog();
            this.guard = guard;
            this.topic = topic;
            this.message = message;
            inherits = catalog.hasReservedDefaults();
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        public void accept(Resident resident) {
            if (!admits(resident)) {
                return;
            }
            if (awake.containsKey(resident.id)) {
                led.add(resident.id);
                return;
            }
            if (resident.profile != lastProfile || inherits) {
                lastProfile = resident.profile;
                QueuePolicy policy = templateOf(resident, catalog, inherits).policy();
                boolean plain = policy.isPlain()
                        && message.deliverAtMillis() == 0
                        && (message.key() == null || !policy.orderByKey());
                lastIds = plain ? idle.computeIfAbsent(policy, unused -> new Audience.Ids()) : led;
            }
            lastIds.add(resident.id);
        }

        Audience audience() {
            Map<QueuePolicy, long[]> ids = idle.isEmpty() ? Map.of() : new LinkedHashMap<>();
            idle.forEach((policy, some) -> ids.put(policy, some.toArray()));
            return new Audience(led.toArray(), ids);
        }

        boolean admits(Resident resident) {
            return !isLeaving(resident.id) && passes(resident);
        }

        private boolean passes(Resident resident) {
            if (!resident.user.equals(lastUser)) {
                lastUser = resident.user;
                userPasses = guard.passesEveryClient(resident.owner(), topic);
            }
            return userPasses || guard.passes(resident.owner(), topic);
        }
    }

    /** Why there is no memory for the leaders that the audience lacks, or null. */
    @Nullable
    Refusal checkLeaders(Audience audience) {
        if (audience.led().length <= SPARE_LEADERS) {
            return null;
        }
        long lacking = Arrays.stream(audience.led())
                .filter(id -> !awake.containsKey(id))
                .count();
        DefinitionPool memory = host.memory().definitions();
        return lacking > SPARE_LEADERS && lacking * LEADER_BYTES > memory.freeBytes()
                ? memory.full("message for " + lacking + " idle subscriptions that must each decide on it,")
                : null;
    }

    /** Why there is no memory for another message in one of the idle queues, or null. */
    @Nullable
    Refusal checkIdle(Audience audience) {
        return host.memory().definitions().isExhausted()
                        && audience.idle().values().stream()
                                .flatMapToLong(Arrays::stream)
                                .anyMatch(this::hasHadItsShare)
                ? host.memory().definitions().full("message in the queue of a subscription, which has no consumer,")
                : null;
    }

    private boolean hasHadItsShare(long queueId) {
        PackedQueue packed = states.packed(queueId);
        return packed != null && packed.messages() >= Intake.FREE_MESSAGES;
    }

    /** The records that add the message to the idle queues. The caller must append them after its body. */
    List<QueueChange.Spread> admit(
            Audience audience, Message message, boolean mayRefuse, long nowMillis, WriteResult result) {
        Refusal full = mayRefuse ? checkIdle(audience) : null;
        if (full != null) {
            result.refused(full);
        }
        List<QueueChange.Spread> spreads = new ArrayList<>(1);
        audience.idle().forEach((policy, all) -> {
            long[] ids = full == null
                    ? all
                    : Arrays.stream(all).filter(id -> !hasHadItsShare(id)).toArray();
            if (ids.length == 0) {
                return;
            }
            boolean atMostOnce = message.qos() == 0 && policy.maxAtMostOnce() > 0;
            spreads.add(new QueueChange.Spread(
                    nowMillis,
                    Intake.laneOf(message, policy),
                    atMostOnce,
                    Intake.expiryOf(message, policy, nowMillis),
                    least(least(PackedQueue.MAX_MESSAGES, policy.maxMessages()), policy.maxAtMostOnce()),
                    least(host.diskShareBytes() / 2, policy.maxBytes()),
                    ids));
            result.routed(false);
            if (policy.durable()) {
                host.accumulator().requireSync();
            }
        });
        return spreads;
    }

    /** A limit of zero is none. */
    private static long least(long bound, long limit) {
        return limit > 0 ? Math.min(bound, limit) : bound;
    }

    /** A resident queue's leader does not know its subscriptions. */
    public QueueStatus withSubscriptions(long queueId, QueueStatus status) {
        Residents.Row row = awake.containsKey(queueId) ? residents.find(queueId) : null;
        return row == null ? status : status.withSpec(status.spec().withSubscriptions(row.subscriptions()));
    }

    /** The deepest among the first of a namespace's packed queues, and then the sum of all the others. */
    List<Overview.Depth> depths(long namespace, int limit) {
        QueueStates.Totals totals = residents.totals(namespace);
        List<Overview.Depth> depths = StreamSupport.stream(states.packedFrom(0).spliterator(), false)
                .limit(MAX_SCANNED)
                .filter(row -> row.totals().equals(totals) && row.messages() > 0)
                .sorted(Comparator.comparingInt(PackedQueue::messages).reversed())
                .limit(limit)
                .map(row ->
                        new Overview.Depth(requireNonNull(residents.resident(row.id())).name, row.messages(), 0, 0, 0))
                .collect(Collectors.toList());
        depths.add(new Overview.Depth(
                "",
                totals.messages
                        - depths.stream().mapToLong(Overview.Depth::ready).sum(),
                0,
                0,
                0));
        return depths;
    }

    /** For the metrics. It wakes the queues that have figures of their own. */
    public ResidentFigures figures(long namespace) {
        List<QueueStatus> named = new ArrayList<>();
        Set<Long> measured =
                residents.measured(namespace).stream().limit(SPARE_LEADERS).collect(Collectors.toSet());
        measured.forEach(this::ensureLeader);
        QueueStates.Totals packed = residents.totals(namespace);
        ResidentFigures rest = ResidentFigures.ofIdle(residents.count(namespace), packed.messages, packed.sizeBytes);
        for (QueueLeader leader : awake.values()) {
            if (measured.contains(leader.id())) {
                named.add(leader.status());
            } else if (leader.neighbours.namespace() == namespace) {
                rest = rest.plus(leader.statusSinceWaking());
            }
        }
        return new ResidentFigures(rest.queues(), named, rest.others(), rest.largestBytes());
    }

    void stop() {
        stopped = true;
        gatherings.dropAll();
        host.memory().definitions().add((long) -LEADER_BYTES * awake.size());
        awake.clear();
        interests.clear();
        reviews.clear();
    }
}
