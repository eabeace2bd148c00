package io.crossdock.core.engine.routing;

import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.disk.Pressure;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where one address leads, grouped as it is handed over: live subscribers by loop, and queues by shard. Immutable.
 * Its lists are of one namespace. What it says and does as a whole includes its {@link #hops} into others. */
public final class Route {
    public static final Route NOWHERE = new Route(List.of(), List.of());
    private static final int TARGET_BYTES = 128;

    /** The queues on one shard. */
    public record QueueGroup(int shard, long[] ids) {}

    /**
     * A log that captures the message because it is on its home topic.
     *
     * @param open whether someone has set the log to take it, so that the sender needs no right on the log
     */
    public record Capture(Address.Log log, boolean open) {}

    private record LiveMatch(Destination.Live subscriber, List<Subscription> matched) {}

    private record LiveGroup(Loop loop, LiveMatch[] matches) {
        void deliver(Message message) {
            for (LiveMatch match : matches) {
                match.subscriber().deliver(message, match.matched());
            }
        }
    }

    private final List<Binding> conditional;
    private final LiveGroup[] live;
    private final List<QueueGroup> queues = new ArrayList<>(0);
    private final List<Destination.ToResidents> residents = new ArrayList<>(0);
    private final List<Long> fullResidents = new ArrayList<>(0);
    private final List<LogDefinition> logs = new ArrayList<>(0);
    private final List<Destination.Peer> peers = new ArrayList<>(0);
    private final List<Capture> captures = new ArrayList<>(0);
    private final List<Destination.Crossing> crossings = new ArrayList<>(0);
    private List<Hop> hops = List.of();
    private final List<Address> named;
    private final @Nullable Function<Message, Route> perMessage;

    private Route(
            List<Binding> bindings,
            boolean decided,
            List<Address> named,
            @Nullable Function<Message, Route> perMessage) {
        this.named = named;
        this.perMessage = perMessage;
        conditional = !decided && bindings.stream().anyMatch(Binding::isConditional) ? bindings : List.of();
        Map<Destination, List<Subscription>> matched = new LinkedHashMap<>();
        for (Binding binding : conditional.isEmpty() ? bindings : List.<Binding>of()) {
            matched.computeIfAbsent(binding.destination, unused -> new ArrayList<>(1))
                    .add(binding.subscription());
        }
        Map<Loop, List<LiveMatch>> byLoop = new LinkedHashMap<>();
        Map<Integer, List<Long>> byShard = new TreeMap<>();
        matched.forEach((destination, subscriptions) -> {
            if (destination instanceof Destination.Live subscriber) {
                byLoop.computeIfAbsent(subscriber.loop(), unused -> new ArrayList<>())
                        .add(new LiveMatch(subscriber, List.copyOf(subscriptions)));
            } else if (destination instanceof Destination.ToQueue queue) {
                byShard.computeIfAbsent(queue.shard(), unused -> new ArrayList<>())
                        .add(queue.id());
            } else if (destination instanceof Destination.ToResidents shard) {
                addResidents(shard);
            } else if (destination instanceof Destination.FullResident full) {
                fullResidents.add(full.id());
            } else if (destination instanceof Destination.ToLog log) {
                logs.add(log.log());
                if (subscriptions.stream().anyMatch(each -> each.id().equals(StoredBindings.HOME))) {
                    boolean open = subscriptions.size() > 1
                            || HomeTopic.isOpen(log.log().spec());
                    captures.add(new Capture(new Address.Log(log.log().name()), open));
                }
            } else if (destination instanceof Destination.Peer peer) {
                peers.add(peer);
            } else if (destination instanceof Destination.Crossing crossing) {
                crossings.add(crossing);
            }
        });
        byShard.forEach((shard, ids) -> queues.add(
                new QueueGroup(shard, ids.stream().mapToLong(id -> id).toArray())));
        live = byLoop.entrySet().stream()
                .map(group -> new LiveGroup(group.getKey(), group.getValue().toArray(LiveMatch[]::new)))
                .toArray(LiveGroup[]::new);
    }

    /** A shard gets the message once, however many of its interests match. */
    private void addResidents(Destination.ToResidents next) {
        residents.removeIf(known -> known.shard() == next.shard() && known.crowd() < next.crowd());
        if (residents.stream().noneMatch(known -> known.shard() == next.shard())) {
            residents.add(next);
            residents.sort(Comparator.comparingInt(Destination.ToResidents::shard));
        }
    }

    private Route(Route whole, List<LogDefinition> someLogs) {
        named = whole.named;
        perMessage = whole.perMessage;
        conditional = whole.conditional;
        live = whole.live;
        queues.addAll(whole.queues);
        residents.addAll(whole.residents);
        fullResidents.addAll(whole.fullResidents);
        peers.addAll(whole.peers);
        captures.addAll(whole.captures);
        crossings.addAll(whole.crossings);
        hops = whole.hops;
        logs.addAll(someLogs);
    }

    Route(List<Binding> bindings, List<Address> named) {
        this(bindings, false, named, null);
    }

    /** A route that has to be found anew for each message. */
    static Route perMessage(Function<Message, Route> find) {
        return new Route(List.of(), false, List.of(), find);
    }

    /** The topic, or the queues and logs, that keys named in an exchange. The sender needs the right to send to them. */
    public List<Address> named() {
        return named;
    }

    public List<Capture> captures() {
        return captures;
    }

    /** The message as its receivers see it: one whose key named a topic, queue or log was sent there. */
    public Message addressed(Message message) {
        return !named.isEmpty() && message.address() instanceof Address.Exchange exchange
                ? message.toBuilder().address(named.get(0)).via(exchange).build()
                : message;
    }

    public static Route toQueue(QueueDefinition queue) {
        return toQueue(queue.id(), queue.shard());
    }

    static Route toQueue(long id, int shard) {
        Route route = new Route(List.of(), List.of());
        route.queues.add(new QueueGroup(shard, new long[] {id}));
        return route;
    }

    public static Route toLog(LogDefinition log) {
        Route route = new Route(List.of(), List.of());
        route.logs.add(log);
        return route;
    }

    /** A route that only leaves the namespace. */
    public static Route through(Destination.Crossing crossing) {
        Route route = new Route(List.of(), List.of());
        route.crossings.add(crossing);
        return route;
    }

    List<Destination.Crossing> crossings() {
        return crossings;
    }

    /** The same route, followed through its shares for one message. */
    public Route crossed(Message message) {
        return crossings.isEmpty() ? this : withHops(Hop.follow(message, this));
    }

    public Route withHops(List<Hop> others) {
        Route route = new Route(this, logs);
        route.hops = others;
        return route;
    }

    public List<Hop> hops() {
        return hops;
    }

    private boolean anyHop(Predicate<Route> test) {
        return !hops.isEmpty() && hops.stream().anyMatch(hop -> test.test(hop.route()));
    }

    /** The route for one message, after selectors and no-local. */
    Route narrow(Message message, @Nullable Client publisher) {
        if (perMessage != null) {
            return perMessage.apply(message).narrow(message, publisher);
        }
        if (conditional.isEmpty()) {
            return this;
        }
        List<Binding> accepting = conditional.stream()
                .filter(binding -> binding.accepts(message, publisher))
                .toList();
        return accepting.isEmpty() && named.isEmpty() ? NOWHERE : new Route(accepting, true, named, null);
    }

    /** The same route, with only the logs that pass the test. */
    public Route withLogs(Predicate<LogDefinition> wanted) {
        return logs.stream().allMatch(wanted)
                ? this
                : new Route(this, logs.stream().filter(wanted).toList());
    }

    /** The same route, with only this many of its logs. */
    public Route withFirstLogs(int count) {
        return new Route(this, logs.subList(0, count));
    }

    /** A route to nothing but the logs that come after this many. */
    public Route laterLogs(int count) {
        Route route = new Route(List.of(), named);
        route.logs.addAll(logs.subList(count, logs.size()));
        return route;
    }

    public Route withoutQueues(Set<Long> unwanted) {
        Route route = new Route(this, logs);
        route.queues.replaceAll(group -> new QueueGroup(
                group.shard(),
                Arrays.stream(group.ids()).filter(id -> !unwanted.contains(id)).toArray()));
        route.queues.removeIf(group -> group.ids().length == 0);
        return route;
    }

    /** Whether a message might reach a subscriber, a queue, or a log that passes the test. */
    public boolean reaches(Predicate<LogDefinition> wanted) {
        return isLive()
                || !queues.isEmpty()
                || !residents.isEmpty()
                || !conditional.isEmpty()
                || !crossings.isEmpty()
                || perMessage != null
                || logs.stream().anyMatch(wanted);
    }

    /** Whether back-pressure applies to any queue or log of the route, which starts in this namespace. Live subscribers need no room. */
    public boolean lacksRoom(Pressure pressure, long namespace) {
        return pressure.any()
                && ((pressure.holdsAll() && isStored())
                        || (pressure.isFull(namespace) && storesHere())
                        || queueIds().anyMatch(pressure::isFull)
                        || hops.stream().anyMatch(hop -> hop.route().lacksRoom(pressure, hop.namespace())));
    }

    /** Of the resident queues, it knows only those that hold their publishers back. */
    public LongStream queueIds() {
        return LongStream.concat(
                LongStream.concat(
                        queues.stream().flatMapToLong(group -> Arrays.stream(group.ids())),
                        fullResidents.stream().mapToLong(id -> id)),
                hops.stream().flatMapToLong(hop -> hop.route().queueIds()));
    }

    public List<QueueGroup> queues() {
        return queues;
    }

    /** The shards on which resident queues may take the message. */
    public List<Destination.ToResidents> residents() {
        return residents;
    }

    /** Whether it leads to a queue or a log for certain, rather than only to shards that may have a queue for it. */
    public boolean isSurelyStored() {
        return !queues.isEmpty() || !logs.isEmpty() || anyHop(Route::isSurelyStored);
    }

    public List<LogDefinition> logs() {
        return logs;
    }

    public boolean isStored() {
        return storesHere() || anyHop(Route::storesHere);
    }

    public boolean storesHere() {
        return !queues.isEmpty() || !residents.isEmpty() || !logs.isEmpty();
    }

    public boolean isLive() {
        return live.length > 0 || !peers.isEmpty() || anyHop(Route::isLive);
    }

    /** This node's live subscribers. */
    public Stream<Destination.Live> subscribers() {
        return Stream.concat(
                Arrays.stream(live)
                        .flatMap(group -> Arrays.stream(group.matches()))
                        .map(LiveMatch::subscriber),
                hops.stream().flatMap(hop -> hop.route().subscribers()));
    }

    /** Roughly the memory that storing a message takes until it is synced, beyond one copy of it for one target. */
    public long fanOutBytes(int messageBytes) {
        long targets = logs.size();
        for (int i = 0; i < queues.size(); i++) {
            targets += queues.get(i).ids().length;
        }
        for (int i = 0; i < residents.size(); i++) {
            targets += residents.get(i).crowd();
        }
        long sizeBytes = targets <= 1
                ? 0
                : (queues.size() + residents.size() + logs.size() - 1L) * messageBytes + targets * TARGET_BYTES;
        for (int i = 0; i < hops.size(); i++) {
            Route onward = hops.get(i).route();
            sizeBytes += onward.storesHere() ? messageBytes + onward.fanOutBytes(messageBytes) : 0;
        }
        return sizeBytes;
    }

    /** What the copies of a message take in all its logs but the first. */
    public long furtherLogsBytes(Message message) {
        long onward = hops.stream().mapToLong(hop -> hop.route().logs.size()).sum();
        return Math.max(0L, logs.size() + onward - 1L) * message.sizeBytes();
    }

    public boolean reachesPeers() {
        return !peers.isEmpty() || anyHop(Route::reachesPeers);
    }

    /** Subscribers on the calling loop get the message at once. Returns whether any are on another loop or node. */
    public boolean deliverLive(Message sent, Loop current) {
        Message message = isLive() ? addressed(sent) : sent;
        for (int i = 0; i < peers.size(); i++) {
            peers.get(i).forward(message, current);
        }
        boolean elsewhere = deliverHere(message, current) || !peers.isEmpty();
        return deliverOnward(current) || elsewhere;
    }

    private boolean deliverOnward(Loop current) {
        boolean elsewhere = false;
        for (int i = 0; i < hops.size(); i++) {
            elsewhere |= hops.get(i).route().deliverLive(hops.get(i).message(), current);
        }
        return elsewhere;
    }

    /**
     * Delivers a record on its log's home topic. Other nodes get it addressed to the log, so that they can check that
     * right.
     */
    public void deliverRecord(Message message, Address.Log log, Loop current) {
        if (!peers.isEmpty()) {
            Message record = message.toBuilder().address(log).build();
            peers.forEach(peer -> peer.forward(record, current));
        }
        deliverHere(message, current);
        deliverOnward(current);
    }

    /** Delivers only to this node's subscribers in the route's own namespace. */
    public boolean deliverHere(Message message, Loop current) {
        boolean crossed = false;
        for (LiveGroup group : live) {
            if (group.loop() == current) {
                group.deliver(message);
            } else {
                group.loop().execute(() -> group.deliver(message));
                crossed = true;
            }
        }
        return crossed;
    }
}
