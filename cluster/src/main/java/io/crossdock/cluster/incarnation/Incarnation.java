package io.crossdock.cluster.incarnation;

import io.crossdock.api.Cluster;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.controller.Control;
import io.crossdock.cluster.controller.Lease;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.forwarding.ShardClient;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.cluster.link.PacketTypes;
import io.crossdock.cluster.link.Versions;
import io.crossdock.cluster.ownership.Ownership;
import io.crossdock.cluster.ownership.ShardEndpoint;
import io.crossdock.cluster.transport.Transport;
import io.crossdock.core.broker.diagnostics.NodeQuery;
import io.crossdock.core.broker.lock.LockService;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.server.NodeLinks;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.catalog.DefinitionLog;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.replication.ReplicatedLog;
import io.crossdock.core.engine.routing.Binding;
import io.crossdock.core.engine.routing.Router;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.Storage;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One period of this node serving, from its admission until it stops or loses its lease. It is constructed, then
 * started, then ended, and never used again: its sessions, locks and ids end with it. It follows the cluster metadata
 * on the first loop.
 */
public final class Incarnation implements NodeLinks {
    private static final long TICK_MILLIS = 50;
    private static final long SUSPECT_MILLIS = 1_500;

    private final Environment environment;
    private final List<TurnLoop> loops;
    private final TurnLoop first;
    private final BrokerCatalog catalog;
    private final Lease lease;
    private final Links links;
    private final Versions versions;
    private final Proposer proposer;
    private final Ownership ownership;

    private final Gossip gossip;
    private final List<ShardClient> shards = new CopyOnWriteArrayList<>();
    private final List<ShardEndpoint> endpoints = new CopyOnWriteArrayList<>();
    private final Node node;
    private final LiveRelay live;
    private final SuspectedQueues suspected;
    private final PacketDispatcher dispatcher;
    private final CompletableFuture<String> over = new CompletableFuture<>();
    private volatile LiveIncarnations liveIncarnations = LiveIncarnations.EMPTY;
    private volatile ClusterMetadata metadata = ClusterMetadata.EMPTY;
    private final Map<Loop, SharedRounds> retainedRounds = new ConcurrentHashMap<>();
    private volatile @Nullable Refusal ended;
    private boolean following;

    /**
     * What an incarnation runs on, and what outlives it. None of it blocks, and all time comes from the loops, so a
     * simulation can supply the whole.
     *
     * @param logs by shard, on the first loop
     * @param host where the other nodes reach this one
     * @param learner hears each version of the cluster metadata
     * @param nodeGone hears, on any thread, of a node whose process seems to have ended
     */
    public record Environment(
            List<TurnLoop> loops,
            Storage storage,
            Node.Options options,
            Transport transport,
            Control control,
            IntFunction<ReplicatedLog<Shard>> logs,
            Nodes nodes,
            String host,
            Consumer<Request.Latest> learner,
            IntConsumer nodeGone) {}

    /** Call it on the first loop, once the catalog has applied the admission. */
    public Incarnation(Environment environment, BrokerCatalog catalog, long number, Lease lease) {
        this.environment = environment;
        this.catalog = catalog;
        this.lease = lease;
        Storage storage = environment.storage();
        loops = environment.loops();
        first = loops.get(0);
        links = new Links(
                number,
                new Codec(PacketTypes.ALL, storage.messages()),
                environment.transport(),
                environment.control().timeoutMillis(),
                storage.memory().output,
                this::receive,
                why -> first.execute(() -> end(why)));
        links.gatherTurnsOf(loops);
        links.onGone(gone -> nodeOf(gone).ifPresent(environment.nodeGone()::accept));
        versions = new Versions(first, catalog);
        proposer = new Proposer(first, catalog, environment.control(), links, versions);

        ownership = new Ownership(first, links, versions, shards, lease.terms().graceMillis());
        gossip = new Gossip(links, storage.pressure());
        gossip.announce(Cluster.HOST, environment.host());
        node = new Node(loops, storage, environment.options(), catalog, this, LiveIncarnations.runId(number));
        live = new LiveRelay(loops, links);
        suspected = new SuspectedQueues(first, catalog, node);

        dispatcher = new PacketDispatcher(loops, links, versions, node, shards, endpoints, ownership, live, gossip);
        environment.transport().serve(Transport.Purpose.CHANNEL, links::serve);
    }

    /** Call it on the first loop. It completes once the others have announced their leaderships and subscriptions. */
    public Future<Void> start() {
        lease.keep(environment.control(), this::renewal).onSuccess(why -> first.execute(() -> end(why)));
        return unlessEnded(node.start(first)).compose(started -> {
            ownership.start(node);
            catalog.afterEach(this::changed);
            follow(ClusterMetadata.of(catalog));
            if (ended != null) {
                return Future.failedFuture(ended);
            }
            following = true;
            IntStream.range(0, endpoints.size()).forEach(this::offerToLead);
            tick();
            return subscribed(first);
        });
    }

    private void offerToLead(int shard) {
        environment.logs().apply(shard).setListener(endpoints.get(shard));
    }

    /** Call it on the first loop. It completes once each shard has a leader or is away. */
    public Future<Void> shardsKnown() {
        return Calls.repeat(() -> nextTick(first)
                .map(due -> shards.stream().anyMatch(shard -> shard.leader() == 0 && !shard.isAway(first))));
    }

    private Future<Void> nextTick(Loop from) {
        return unlessEnded(Calls.after(from, TICK_MILLIS));
    }

    public Node node() {
        return node;
    }

    /** Completes, with the reason, when this incarnation has ended. */
    public CompletableFuture<String> over() {
        return over;
    }

    private Request.Renew renewal() {
        return new Request.Renew(
                self(), links.self, links.silentFor(lease.terms().graceMillis()), links.gone());
    }

    private void tick() {
        if (ended == null) {
            gossip.tell(node.diskUse());
            node.setDiskUseElsewhere(gossip.diskUse());
            reviewTemporaryQueues();
            first.schedule(TICK_MILLIS, this::tick);
        }
    }

    private void reviewTemporaryQueues() {
        Set<Long> silent = new HashSet<>(links.silentFor(SUSPECT_MILLIS));
        silent.addAll(links.gone());
        suspected.review(
                silent,
                liveIncarnations,
                shard -> shards.get(shard).leader() == links.self
                        || shards.get(shard).isAway(first));
    }

    private void changed(DefinitionChange change) {
        if (change instanceof DefinitionChange.Receipt receipt) {
            proposer.decide(receipt.proposalId(), true);
        } else if (change instanceof DefinitionChange.ClusterMetadataChanged) {
            follow(ClusterMetadata.of(catalog));
        }
        versions.advanced();
    }

    private void follow(ClusterMetadata next) {
        if (next.incarnationOf(self()) != links.self) {
            end("the cluster has given up on it");
        }
        if (ended != null) {
            return;
        }
        environment.learner().accept(new Request.Latest(catalog.version(), next));
        boolean joining = metadata.members().isEmpty();
        metadata = next;
        LiveIncarnations known = next.liveIncarnations();
        liveIncarnations = known;
        List<Long> gone = links.others().stream().filter(known::isRetired).toList();
        gone.forEach(this::removePeer);
        for (ClusterMetadata.Member other : next.serving()) {
            if (!links.isLive(other.incarnation())) {
                live.addPeer(
                        other,
                        Stream.<Packet>concat(
                                        shards.stream().flatMap(shard -> shard.ownLead().stream()),
                                        Stream.of(gossip.told()))
                                .toList());
            }
        }
        if (joining || !gone.isEmpty()) {
            node.hosts()
                    .forEach(host ->
                            host.loop.execute(() -> endpoints.get(host.index).retire(known)));
            ownership.retire(known);
            reviewTemporaryQueues();
        }
        node.mover().wake();
        if (!gone.isEmpty()) {
            ownership.fenced().onSuccess(done -> node.services().nodeLost());
        }
    }

    private void removePeer(long incarnation) {
        links.close(incarnation);
        live.removePeer(incarnation);
        gossip.forget(incarnation);
    }

    /** Call it on the first loop. Every pending operation fails, and its outcome is unknown. */
    public void end(String why) {
        if (ended != null) {
            return;
        }
        Refusal refusal = Refusal.unavailable("this node has stopped serving: " + why);
        ended = refusal;
        lease.end();
        // This comes first, since it closes the connections, and no client may hear of the failures below.
        over.complete(why);
        catalog.afterEach(change -> {});
        IntStream.range(0, endpoints.size())
                .forEach(shard -> environment.logs().apply(shard).setListener(null));
        node.mover().stop();
        links.others().forEach(this::removePeer);
        links.close(links.self);
        ownership.end(refusal);
        proposer.end(refusal);
    }

    private void receive(long from, Packet packet) {
        dispatcher.receive(from, packet);
    }

    /** Ending also completes the calls to other nodes, and that must not be mistaken for their answers. */
    private Future<Void> unlessEnded(Future<Void> work) {
        return work.compose(done -> ended == null ? Future.succeededFuture() : Future.failedFuture(ended));
    }

    @Override
    public long incarnation() {
        return links.self;
    }

    @Override
    public Nodes nodes() {
        return environment.nodes();
    }

    @Override
    public ShardHandle handle(ShardHost host) {

        ShardClient client = new ShardClient(host.index, loops, links, catalog::version);
        ShardEndpoint endpoint = new ShardEndpoint(host, links, first, ownership);
        shards.add(client);
        endpoints.add(endpoint);
        ownership.added(host.index);
        if (following && ended == null) {
            LiveIncarnations known = liveIncarnations;
            host.loop.execute(() -> endpoint.retire(known));
            offerToLead(host.index);
        }
        return client;
    }

    /** The oldest incarnation that stores shards is in charge. So another takes over only once the cluster refuses this one. */
    @Override
    public boolean isInChargeOfMoves() {
        return ended == null
                && metadata.serving().stream()
                        .filter(ClusterMetadata.Member::stores)
                        .limit(1)
                        .anyMatch(oldest -> oldest.incarnation() == links.self);
    }

    @Override
    public Future<Void> gatesStepped(Loop from) {
        return unlessEnded(Calls.forEach(
                metadata.serving(),
                other -> links.call(from, other.incarnation(), catalog.version(), new Packet.AwaitGates())
                        .compose(returned -> returned.map(Packet.Return::refusal)
                                .map(Future::<Void>failedFuture)
                                .orElse(Future.succeededFuture()))));
    }

    @Override
    public int ownerOf(int shard) {
        return nodeOf(shards.get(shard).leader()).orElse(0);
    }

    @Override
    public long leaderEpochOf(int shard) {
        return shards.get(shard).epoch();
    }

    private Optional<Integer> nodeOf(long incarnation) {
        return metadata.members().stream()
                .filter(other -> other.isServing() && other.incarnation() == incarnation)
                .map(ClusterMetadata.Member::id)
                .findFirst();
    }

    @Override
    public DefinitionLog definitions() {
        return proposer;
    }

    @Override
    public LockService locks() {
        return ownership;
    }

    @Override
    public <T> Future<T> askOwner(Loop from, long namespace, int shard, Duty<T> duty) {
        return ownership.call(from, new Packet.Perform(shard, duty, namespace));
    }

    @Override
    public Future<byte[]> callService(Loop from, long namespace, String adapter, int shard, byte[] request) {
        return ownership.call(from, new Packet.CallService(shard, adapter, request, namespace));
    }

    @Override
    public Future<Boolean> isLive(Loop from, long incarnation) {
        return links.call(from, incarnation, 0, new Packet.Reach())
                .compose(returned -> unlessEnded(Future.succeededFuture()).map(returned.isPresent()));
    }

    @Override
    public Set<Long> suspectedQueues() {
        return suspected.ids();
    }

    @Override
    public Set<Long> suspectedIncarnations() {
        return suspected.incarnations();
    }

    @Override
    public boolean mayServe(long incarnation) {
        return !liveIncarnations.isRetired(incarnation);
    }

    @Override
    @SuppressWarnings("unchecked") // A query names the type of its answer.
    public <T> Future<Map<Integer, T>> askEveryNode(Loop from, long namespace, NodeQuery<T> query) {
        Map<Integer, T> answers = new TreeMap<>();
        return Calls.map(
                        metadata.serving(),
                        other -> links.call(
                                        from,
                                        other.incarnation(),
                                        catalog.version(),
                                        new Packet.Query(query, namespace))
                                .compose(returned -> {
                                    returned.map(Packet.Return::value)
                                            .ifPresent(value -> answers.put(other.id(), (T) value));
                                    return returned.map(Packet.Return::refusal)
                                            .map(Future::<Void>failedFuture)
                                            .orElse(Future.succeededFuture());
                                }))
                .map(answers);
    }

    @Override
    public boolean isWorking() {
        return lease.isWithinGrace();
    }

    @Override
    public boolean isLeased() {
        return lease.isValid();
    }

    @Override
    public Future<Void> leased(Loop from) {
        return nextTick(from).compose(waited -> isLeased() ? Future.succeededFuture() : leased(from));
    }

    @Override
    public void liveChanged(long namespace, Collection<Binding> removed, Collection<Binding> added) {
        live.changed(namespace, removed, added);
    }

    @Override
    public void serves(long namespace, @Nullable Router router) {
        live.serves(namespace, router);
    }

    @Override
    public Future<Void> subscribed(Loop from) {
        return retainedRounds
                .computeIfAbsent(from, loop -> new SharedRounds(() -> awaitRetained(loop)))
                .join();
    }

    private Future<Void> awaitRetained(Loop from) {
        return unlessEnded(links.callAll(
                from,
                Stream.concat(links.others().stream(), Stream.of(links.self)).toList(),
                0,
                new Packet.CatchUp(true)));
    }

    @Override
    public Future<Void> delivered(Loop from) {
        return unlessEnded(live.delivered(from));
    }

    @Override
    public int self() {
        return environment.transport().node();
    }

    @Override
    public int members() {
        return metadata.staying();
    }

    @Override
    public Map<Integer, Map<String, String>> facts() {
        return gossip.facts(metadata);
    }

    @Override
    public void announce(String key, String value) {
        gossip.announce(key, value);
    }
}
