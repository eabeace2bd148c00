package io.crossdock.api.kit;

import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Futures;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A durable or shared JMS subscription, as one consumer sees it, the same in every protocol. Its queue is {@code
 * $jms/durable/CLIENT/NAME} or, if it is shared and not durable, {@code $jms/shared/CLIENT/NAME}; the client id is
 * empty for a global one.
 *
 * <p>Consumers of any connection join and leave it one at a time, under a lock on the queue's name. Otherwise the last
 * to leave could delete the queue under one that is just joining.
 */
public final class JmsSubscription {
    private static final long SHARED_TAG = 1;

    /** Removes the queue of a subscription that is not durable, if a crash has left it behind. */
    private static final Duration ORPHAN_LIFETIME = Duration.ofMinutes(1);

    private final Session broker;
    private final String name;
    private final String queue;
    private final boolean durable;
    private final QueueSpec.Scope scope;

    public JmsSubscription(Session broker, String name, boolean global, boolean durable) {
        this(broker, global ? "" : broker.client().id(), name, durable);
    }

    /** For a client that has yet to give its id. An empty one makes it global. */
    public JmsSubscription(Session broker, String clientId, String name, boolean durable) {
        this.broker = broker;
        this.durable = durable;
        this.name = name;
        String client = clientId.replace("%", "%25").replace("/", "%2F");
        queue = QueueSpec.RESERVED_PREFIX + (durable ? "jms/durable/" : "jms/shared/") + client + "/" + name;
        if (client.isEmpty()) {
            scope = durable ? QueueSpec.Scope.SHARED : QueueSpec.Scope.SHARED_TRANSIENT;
        } else {
            scope = durable ? QueueSpec.Scope.CLIENT : QueueSpec.Scope.PLAIN;
        }
    }

    public boolean isGlobal() {
        return scope == QueueSpec.Scope.SHARED || scope == QueueSpec.Scope.SHARED_TRANSIENT;
    }

    public String queue() {
        return queue;
    }

    /** Creates or replaces it, for a protocol that does so before it has a consumer. */
    public Future<?> create(List<Subscription> wanted) {
        return alone(() -> stored().compose(stored -> prepare(wanted, stored).mapEmpty()));
    }

    /** The subscriptions of one consumer of these topics. Every protocol must build them alike, or a resume would reset it. */
    public static List<Subscription> topics(
            Session broker, List<TopicFilter> filters, @Nullable String selector, boolean noLocal, boolean shared) {
        String exceptClient = noLocal ? broker.client().id() : null;
        return IntStream.range(0, filters.size())
                .mapToObj(i -> new Subscription(
                        i == 0 ? "jms" : "jms-" + i, filters.get(i), selector, exceptClient, shared ? SHARED_TAG : 0))
                .toList();
    }

    /** Empty if there is no such subscription. */
    public Future<List<Subscription>> stored() {
        return broker.queues()
                .lookUp(queue)
                .map(found -> found.map(QueueSpec::subscriptions).orElse(List.of()));
    }

    Future<Consumer> join(List<Subscription> wanted, Receiver receiver) {
        ConsumerOptions options = ConsumerOptions.DEFAULT.withMode(
                wanted.get(0).tag() == SHARED_TAG ? ConsumerOptions.Mode.COMPETE : ConsumerOptions.Mode.EXCLUSIVE);
        return alone(() -> stored().compose(stored -> prepare(wanted, stored))
                .compose(unused -> broker.queues().consume(queue, options, receiver)));
    }

    /** Deletes the subscription if nobody needs it any more. Call it after the consumer has closed. */
    public Future<Void> leave(boolean unsubscribe) {
        if (durable && !unsubscribe) {
            return Future.succeededFuture();
        }
        return alone(() -> isInUse().compose(inUse -> {
            if (!inUse) {
                return deleteIfPresent();
            }
            return durable ? conflict("still has a consumer") : Future.succeededFuture();
        }));
    }

    private Future<?> prepare(List<Subscription> wanted, List<Subscription> stored) {
        if (!stored.isEmpty() && stored.get(0).tag() != wanted.get(0).tag()) {
            return conflict(stored.get(0).tag() == SHARED_TAG ? "is shared" : "is not shared");
        }
        if (durable && wanted.equals(stored)) {
            return Future.succeededFuture();
        }
        return isInUse().compose(inUse -> {
            if (inUse) {
                return wanted.equals(stored)
                        ? Future.succeededFuture()
                        : conflict("is in use with another topic or selector");
            }
            // JMS treats a change of topic or selector as a new subscription.
            return deleteIfPresent().compose(unused -> broker.queues().declare(spec(wanted)));
        });
    }

    private QueueSpec spec(List<Subscription> subscriptions) {
        QueueSpec spec = QueueSpec.named(queue)
                .withKind(QueueSpec.Kind.SUBSCRIPTION)
                .withScope(scope)
                .withSubscriptions(subscriptions);
        return durable
                ? spec.withSettings(JmsNames.QUEUE_SETTINGS)
                : spec.with(QueueSettings.DURABLE, false).with(QueueSettings.EXPIRES_AFTER, ORPHAN_LIFETIME);
    }

    private Future<Boolean> isInUse() {
        return Futures.unless(
                Reason.NOT_FOUND,
                broker.queues().describe(queue).map(status -> status.consumers() > 0),
                () -> Future.succeededFuture(false));
    }

    private Future<Void> deleteIfPresent() {
        return Futures.unless(Reason.NOT_FOUND, broker.queues().delete(queue), Futures::done);
    }

    /** Runs under the queue's lock. It ignores a takeover, which therefore waits until the action is done. */
    private <T> Future<T> alone(Supplier<Future<T>> action) {
        return broker.lock(queue, true, () -> {})
                .compose(lock -> Futures.attempt(action).andThen(unused -> lock.release()));
    }

    private <T> Future<T> conflict(String what) {
        return Future.failedFuture(Refusal.conflict("the subscription " + Text.quote(name) + " " + what));
    }
}
