package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A session's view of the queues. Changes are synced before their futures complete. */
public interface Queues {
    /** Runs on the session's loop, and must not throw. */
    @FunctionalInterface
    interface Watcher {
        void changed(String name, boolean exists);

        /** A subscription's queue has gone from this name by {@link Queues#setAside}, or by the setting of that name. */
        default void setAside(String name) {
            changed(name, false);
        }
    }

    /** Creates the queue unless it exists, and returns whether it did. An existing queue stays as it is. */
    Future<Boolean> declare(QueueSpec spec);

    /** Creates the queue, or replaces its settings and subscriptions. Returns whether it is new. */
    Future<Boolean> define(QueueSpec spec);

    /**
     * Creates a session's resident queue, which has no subscriptions yet, together with the group of {@linkplain StateStore state}
     * that has its name, in one commit. It returns false, and stores nothing, if either exists or the queue cannot be made in
     * this way; {@link #define} then tells why.
     */
    Future<Boolean> beginSession(QueueSpec spec, List<StateChange> state);

    /**
     * Makes a temporary queue that only its shard knows, and returns its name, which begins with that of the spec. It takes
     * what is sent to that name, and can have no subscription or binding. Its scope must be {@code GENERATED} or {@code REPLY}.
     *
     * @param random makes the name unique and hard to guess, so it must be new and never a client's
     */
    Future<String> generate(QueueSpec spec, UUID random);

    /** Changes the given settings and leaves the others. */
    Future<Void> configure(String name, Settings changes);

    /** Deletes it and its messages, and ends its consumers. */
    Future<Void> delete(String name);

    /** Ends a subscription, and keeps its messages in an ordinary queue; see {@link QueueSpec#ABANDONED_PREFIX}. */
    Future<Void> setAside(String name);

    /** As {@link #find}, for any queue, {@linkplain QueueSpec.Scope#isResident resident} or not. */
    Future<Optional<QueueSpec>> lookUp(String name);

    /**
     * The names of the first queues after this one that hold a part, whatever its case, in order. Unlike {@link #list} it has the
     * resident queues, apart from those on a shard that is away.
     */
    Future<List<String>> search(String after, String part, int limit);

    /**
     * The definition, or null if there is no such queue. It finds no resident subscription. A {@linkplain #generate generated}
     * queue comes without its settings, and one of another node is taken to exist for as long as that node serves.
     */
    @Nullable
    QueueSpec find(String name);

    /** Whether the name is a subscription's, or is one that only a resident queue could have. */
    default boolean isForSubscription(String name) {
        QueueSpec known = find(name);
        return known != null
                ? known.kind() == QueueSpec.Kind.SUBSCRIPTION
                : name.startsWith(QueueSpec.RESERVED_PREFIX)
                        && !name.startsWith(QueueSpec.TEMPORARY_PREFIX)
                        && !name.startsWith(ReplyTokens.QUEUE_PREFIX);
    }

    /** In order of name, without the resident and the generated queues. Nor are those watched. */
    List<QueueSpec> list();

    /**
     * Tells of each queue that is created or deleted from now on, until the result is run or the session closes. Call
     * {@link #list} after it, and no queue is missed.
     *
     * @param names picks the queues; it runs on any thread
     */
    Runnable watch(Predicate<String> names, Watcher watcher);

    Future<QueueStatus> describe(String name);

    /**
     * Adds or replaces a subscription, and returns whether its id is new.
     *
     * @param withRetained also puts in the retained messages that match, never after a newer publish
     */
    Future<Boolean> subscribe(String name, Subscription subscription, boolean withRetained);

    /** Returns whether there was such a subscription. */
    Future<Boolean> unsubscribe(String name, String subscriptionId);

    Future<Consumer> consume(String name, ConsumerOptions options, Receiver receiver);

    /** Settles by {@link Delivery#receipt}; fails with {@link Reason#GONE} if the lease has ended. */
    Future<Void> settle(String name, String receipt, Settlement settlement);

    /**
     * Reads messages without taking them, by priority and then by age. It stops at about a MiB, and is empty only at the
     * end.
     *
     * @param afterId an id from an earlier page, or -1
     */
    Future<List<QueuedMessage>> browse(String name, long afterId, int maxMessages, @Nullable String selector);

    /** As {@link #browse}, after a message of an earlier page. Fails with {@link Reason#GONE} if that was another queue's. */
    Future<List<QueuedMessage>> browse(String name, MessageId after, int maxMessages, @Nullable String selector);

    /** A selector as a test of browsed messages, for a caller that must know how many it has passed over. Null passes all. */
    Predicate<QueuedMessage> selecting(@Nullable String selector);

    /** Removes all that no consumer holds, and returns how many. */
    Future<Long> purge(String name);

    /** Removes the messages with these ids that no consumer holds, and returns how many. */
    Future<Long> remove(String name, Set<MessageId> ids);

    /** Moves the messages with these ids that no consumer holds, each atomically, and returns how many. */
    Future<Long> move(String name, Set<MessageId> ids, String target);

    /** As {@link #move}. It stops at the first message that is refused, and still tells how many had moved. */
    Future<Moved> moveEach(String name, Set<MessageId> ids, String target);

    /** Moves dead letters back to the queues that they came from, and returns how many. */
    Future<Long> redrive(String name, long maxMessages);

    /**
     * As {@link #redrive}, for the messages with these ids, or with null for all. One that its queue refuses stays, and the
     * others go on.
     */
    Future<Moved> redriveEach(String name, @Nullable Set<MessageId> ids, long maxMessages);

    /**
     * Sets defaults for queues whose names match a pattern, in which {@code *} is any text. Longer patterns win, and
     * empty settings remove the pattern.
     */
    Future<Void> defineDefaults(String pattern, Settings settings);

    Map<String, Settings> defaults();

    /** What the defaults by pattern give to a queue of this name. */
    Settings inherited(String name);

    /** The shard that a queue of this name is on. */
    int shardOf(String name);

    /**
     * Finds out whether the node that holds a temporary queue still serves, and deletes the queue if it does not. It
     * waits while that node is silent, and does nothing for any other queue.
     */
    Future<Void> deleteIfOrphaned(String name);
}
