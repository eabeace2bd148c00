package io.crossdock.api;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * One client's access to the broker, behind which permissions and limits are enforced.
 *
 * <p>It belongs to the loop that opened it. Call it, and all that it returns, only there; callbacks and futures complete
 * there. Futures fail with a {@link Refusal}, and methods that return one never throw it.
 */
public interface Session {
    /** The user's name. */
    String user();

    String namespace();

    /** The user, with its namespace and the roles of a token. Store it with whatever will act later, through {@link AdapterHost#actAs}. */
    String principal();

    /** When the token that it logged in with expires, in epoch milliseconds. Zero for never. */
    long expiresAtMillis();

    /** Whether this user may take up what was stored under a principal. */
    boolean owns(String principal);

    /** Runs once if the user is deleted or loses a right, or its token expires. By default the session closes. */
    void onRevoked(Handler<Refusal> handler);

    /** Runs when the node begins to send its clients away. A request that has no connection should stop waiting then. */
    void onDrain(Runnable task);

    /** Throws a refusal unless a role grants receive on this Kafka group, or send on this transactional id. */
    void checkUse(Grant.Kind kind, String name);

    Client client();

    Loop loop();

    /** The memory account of its connection, if it has one. */
    Memory memory();

    /**
     * Routes a message to its address, creating a missing queue or log if the operator allows that. While the disk or a
     * target is full, this and later publishes wait in the session. Publishes go on to their end after {@link #close}.
     */
    void publish(Message message, Confirmation confirmation);

    /** The same, with a future that fails with the refusal. */
    default Future<Outcome.Accepted> publish(Message message) {
        Promise<Outcome.Accepted> result = Promise.promise();
        publish(message, outcome -> {
            if (outcome instanceof Outcome.Accepted accepted) {
                result.complete(accepted);
            } else {
                result.fail((Refusal) outcome);
            }
        });
        return result.future();
    }

    /** Throws the refusal that sending to this address would get for lack of permission or a bad name. */
    void checkPublish(Address address);

    /** Whether so much is unconfirmed that the adapter must stop taking publishes: withhold credit, or stop reading. */
    boolean isCongested();

    /** Whether publishes are waiting for room on the disk or in a queue. */
    boolean isBlocked();

    /** Runs when {@link #isCongested} or {@link #isBlocked} changes, maybe from within a publish. */
    void onPressure(Runnable changed);

    /** Makes a publish that waits for room, or would, fail with {@link Reason#BUSY}. */
    void refuseWhenBlocked();

    LiveSubscriber live(LiveSubscriber.Sink sink);

    /** Throws the refusal that this selector would get. */
    void checkSelector(String selector);

    /** Tests messages as routing does, against the selector of a subscription that has been accepted. */
    Predicate<Message> selector(String accepted);

    Queues queues();

    Logs logs();

    Exchanges exchanges();

    /** What a client without an id calls itself. It is only shown to operators. */
    void setClientName(String name);

    /** For a protocol whose client gives its id after it has logged in. Its rights become those of that id. */
    default void setClientId(String id) {
        throw Refusal.unsupported("this session's client id is fixed");
    }

    /** The settings of the queues that this session creates by using them. */
    void createQueuesWith(Settings settings);

    StateStore state();

    Transaction begin();

    /** The branches that are prepared and not yet resolved. Only an administrator sees, or resolves, another user's. */
    Future<List<String>> preparedBranches();

    /** Commits or rolls back a prepared branch; fails with {@link Reason#NOT_FOUND} for an unknown one. */
    Future<Void> resolve(String branch, boolean commit);

    /**
     * Locks a name of its namespace across all protocols and nodes. If it is held and {@code takeOver} is false, this fails with {@link
     * Reason#CONFLICT}. Otherwise the holder's {@code displaced} runs on its own loop, and this completes once the
     * holder has released the lock.
     */
    Future<Lock> lock(String name, boolean takeOver, Runnable displaced);

    /** The user whose session holds the lock on a name, on any node. */
    Future<Optional<String>> lockHolder(String name);

    /** Runs the work once nobody else, on any node, is running work under this name. */
    <T> Future<T> exclusively(String name, Supplier<Future<T>> work);

    /**
     * Closes its subscribers and consumers, failing unsettled deliveries, rolls back open transactions, deletes its
     * temporary queues and releases its locks.
     */
    Future<Void> close();
}
