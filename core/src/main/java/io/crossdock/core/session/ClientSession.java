package io.crossdock.core.session;

import io.crossdock.api.Address;
import io.crossdock.api.Claim;
import io.crossdock.api.Client;
import io.crossdock.api.Confirmation;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.LogGroups;
import io.crossdock.api.Logs;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Partitions;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Resources;
import io.crossdock.api.Session;
import io.crossdock.api.Spaces;
import io.crossdock.api.StateStore;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.Transaction;
import io.crossdock.core.definitions.Owner;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.loop.TurnLoop;
import io.crossdock.core.routing.RouteCache;
import io.crossdock.core.security.Action;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A session, and what must be let go when it closes. Its parts are made on first use, since most sessions idle. */
final class ClientSession implements Session {
    /** Something that ends with the session. */
    interface Resource {
        Future<Void> release();
    }

    private final Node node;
    private final TurnLoop loop;
    private final RouteCache routes;
    private final String user;
    private final Client client;
    private final List<Resource> resources = new ArrayList<>(1);
    private @Nullable Publisher publisher;
    private Runnable onPressure = () -> {};
    private List<LoopClaim> claims = List.of();
    private @Nullable TemporaryQueues temporaryQueues;
    private @Nullable Future<Void> closed;
    private long gatheredBytes;

    ClientSession(Node node, TurnLoop loop, RouteCache routes, String user, Client client) {
        this.node = node;
        this.loop = loop;
        this.routes = routes;
        this.user = user;
        this.client = client;
    }

    @Override
    public String user() {
        return user;
    }

    @Override
    public Client client() {
        return client;
    }

    @Override
    public Loop loop() {
        return loop;
    }

    Publisher publisher() {
        if (publisher == null) {
            publisher = new Publisher(node, this, routes);
        }
        return publisher;
    }

    void pressureChanged() {
        onPressure.run();
    }

    Owner owner() {
        return new Owner(user, client.protocol(), node.peers.presence());
    }

    @Override
    public void publish(Message message, Confirmation confirmation) {
        assert loop.isCurrent();
        publisher().publish(message, confirmation);
    }

    @Override
    public void checkPublish(Address address) {
        publisher().checkAddress(address);
    }

    @Override
    public boolean isCongested() {
        return publisher != null && publisher.isCongested();
    }

    @Override
    public boolean isBlocked() {
        return publisher != null && publisher.isBlocked();
    }

    @Override
    public void onPressure(Runnable changed) {
        onPressure = changed;
    }

    @Override
    public void refuseWhenBlocked() {
        publisher().refuseWhenBlocked();
    }

    @Override
    public LiveSubscriber live(LiveSubscriber.Sink sink) {
        return keep(new LiveSubscriptions(node, this, sink));
    }

    @Override
    public void checkSelector(String selector) {
        node.checks.selector(selector);
    }

    void check(Subscription subscription) {
        node.checks.filter(subscription.filter());
        node.checks.selector(subscription.selector());
        node.permissions.checkSubscribe(user, subscription.filter());
    }

    /** Creates what is about to be read, if that is wanted and allowed. */
    Future<Void> prepareToRead(Address address, boolean create) {
        node.checks.address(address);
        if (!create || node.destinations.exists(address)) {
            return Future.succeededFuture();
        }
        node.permissions.check(user, Action.RECEIVE, address);
        return node.destinations.ensure(loop, owner(), address);
    }

    @Override
    public Queues queues() {
        return new SessionQueues(node, this);
    }

    @Override
    public Logs logs() {
        return new SessionLogs(node, this);
    }

    Partitions partitions() {
        return new SessionPartitions(node, this, publisher());
    }

    @Override
    public LogGroups groups() {
        return new SessionGroups(node, this);
    }

    @Override
    public Spaces spaces() {
        return new SessionSpaces(node, this, publisher());
    }

    @Override
    public Resources resources() {
        return new SessionResources(node, this);
    }

    @Override
    public StateStore state() {
        return new SessionState(node, loop, client);
    }

    TemporaryQueues temporaryQueues() {
        if (temporaryQueues == null) {
            temporaryQueues = new TemporaryQueues(node, this);
            resources.add(temporaryQueues);
        }
        return temporaryQueues;
    }

    @Override
    public Transaction begin() {
        OpenTransaction transaction = new OpenTransaction(node, this, publisher());
        resources.add(transaction);
        return transaction;
    }

    /** Counts what its open transactions hold, or with a negative size gives that back. */
    void gather(long sizeBytes) {
        node.checks.openTransactions(gatheredBytes + sizeBytes);
        gatheredBytes += sizeBytes;
    }

    @Override
    public Future<List<String>> preparedBranches() {
        return node.coordinator.branches(loop).map(branches -> List.copyOf(branches.keySet()));
    }

    @Override
    public Future<Void> resolve(String branch, boolean commit) {
        return node.onBranch(loop, branch, () -> node.coordinator.resolveBranch(loop, branch, commit))
                .andThen(resolved -> {
                    for (Message message : resolved.succeeded() ? resolved.result() : List.<Message>of()) {
                        publisher().deliverLive(message, routes.route((Topic) message.address(), message, null));
                    }
                })
                .mapEmpty();
    }

    @Override
    public Future<Claim> claim(String name, boolean takeOver, Runnable displaced) {
        return Calls.attempt(() -> {
            requireOpen();
            LoopClaim holder = new LoopClaim(node.peers.claims(), loop, name, user, takeOver, displaced);
            claims = List.copyOf(Stream.concat(claims.stream().filter(held -> !held.isReleased()), Stream.of(holder))
                    .toList());
            return holder.request();
        });
    }

    @Override
    public Future<Optional<String>> claimant(String name) {
        return node.peers.claims().holder(loop, name);
    }

    @Override
    public <T> Future<T> exclusively(String name, Supplier<Future<T>> work) {
        return node.exclusively(loop, name, work);
    }

    <R extends Resource> R keep(R resource) {
        requireOpen();
        resources.add(resource);
        return resource;
    }

    void forget(Resource resource) {
        resources.remove(resource);
    }

    boolean isClosed() {
        return closed != null;
    }

    void requireOpen() {
        if (isClosed()) {
            throw new Refusal(Reason.GONE, "the session has closed");
        }
    }

    /** Claims go last, so that whoever takes a name over finds this session's deliveries back in their queues. */
    @Override
    public Future<Void> close() {
        if (closed != null) {
            return closed;
        }
        Promise<Void> done = Promise.promise();
        closed = done.future();
        if (publisher != null) {
            publisher.sessionClosed();
        }
        Calls.all(List.copyOf(resources).stream().map(Resource::release).toList())
                .onComplete(released -> {
                    claims.forEach(Claim::release);
                    done.complete();
                });
        return done.future();
    }
}
