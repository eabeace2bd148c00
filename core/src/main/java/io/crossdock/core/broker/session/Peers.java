package io.crossdock.core.broker.session;

import io.crossdock.api.Cluster;
import io.crossdock.api.Loop;
import io.crossdock.core.broker.lock.LockService;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.routing.Binding;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.Map;
import java.util.Set;

/** How a node's sessions reach what may be on other nodes. Any loop may call it, and gets its answer there. */
public interface Peers {
    /** See {@link LiveIncarnations}. */
    long incarnation();

    /** This and the next four are as in {@link Cluster}. */
    int self();

    int ownerOf(int shard);

    int members();

    Map<Integer, Map<String, String>> facts();

    void announce(String key, String value);

    /** The node that leads the shard, or this one while none does. */
    default int leaderOf(int shard) {
        int owner = ownerOf(shard);
        return owner == 0 ? self() : owner;
    }

    /** Whether an incarnation still serves. While it is silent, this waits until it answers or is retired. */
    default Future<Boolean> isLive(Loop from, long incarnation) {
        return Future.succeededFuture(true);
    }

    /** The ids of the temporary queues whose node is silent or gone, and which may therefore be deleted unread. */
    default Set<Long> suspectedQueues() {
        return Set.of();
    }

    /** The incarnations that are silent or gone, and not yet retired. */
    default Set<Long> suspectedIncarnations() {
        return Set.of();
    }

    /** False if another incarnation is known to serve no more. */
    default boolean mayServe(long incarnation) {
        return false;
    }

    LockService locks();

    /** Whether this node can serve. A shard that is away does not change that. */
    boolean isWorking();

    /**
     * Whether this node holds its lease, and so has every acknowledged definition and subscription. Without it, it
     * routes nothing.
     */
    default boolean isLeased() {
        return true;
    }

    default Future<Void> leased(Loop from) {
        return Future.succeededFuture();
    }

    /** This node's live subscriptions have changed. */
    default void liveChanged(long namespace, Collection<Binding> removed, Collection<Binding> added) {}

    /** Completes once every node routes to this one's live subscriptions, and has stored what it retained before that. */
    default Future<Void> subscribed(Loop from) {
        return Future.succeededFuture();
    }

    /** Completes once the other nodes have handed on the live messages that this loop has sent them. */
    default Future<Void> delivered(Loop from) {
        return Future.succeededFuture();
    }
}
