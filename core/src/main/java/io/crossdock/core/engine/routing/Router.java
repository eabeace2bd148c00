package io.crossdock.core.engine.routing;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.StampedLock;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A namespace's subscriptions, in one tree, and every exchange; all loops share them. A change is visible everywhere when its call returns. Publishers
 * go through a {@link RouteCache}, so they take the lock only after a change or for a topic that is new to them.
 */
public final class Router {
    private static final int REMEMBERED_CHANGES = 256;

    private final TopicTree<Binding> tree = new TopicTree<>();
    private final ExchangeGraph graph;
    private final StampedLock lock = new StampedLock();
    private final AtomicLong version = new AtomicLong();

    private final Guard guard;

    /** The filters of the latest changes, by version. Null stands for a change that may touch any route. */
    private final @Nullable TopicFilter[] changes = new TopicFilter[REMEMBERED_CHANGES];

    /** The function finds the queues that a key can name although they are not in the catalog. */
    public Router(Guard guard, Function<String, @Nullable Destination> generated) {
        graph = new ExchangeGraph(generated);
        this.guard = guard;
    }

    /** The route to a generated queue, or null if there is none of this name. */
    public @Nullable Route routeToGenerated(String name) {
        return graph.generated.apply(name) instanceof Destination.ToQueue queue
                ? Route.toQueue(queue.id(), queue.shard())
                : null;
    }

    /** Empties the caches of routes, after a change of rights. */
    public void refresh() {
        change(() -> {});
    }

    /** Swaps bindings in one step, so that a subscription that is replaced misses nothing. */
    public void replace(Collection<Binding> removed, Collection<Binding> added) {
        long stamp = lock.writeLock();
        try {
            for (Binding binding : removed) {
                tree.remove(binding.subscription().filter(), binding);
                note(binding.subscription().filter());
            }
            for (Binding binding : added) {
                tree.add(binding.subscription().filter(), binding);
                note(binding.subscription().filter());
            }
        } finally {
            lock.unlockWrite(stamp);
        }
    }

    /** An exchange that is mounted on the tree can lead from any topic to any other. */
    private void note(@Nullable TopicFilter filter) {
        changes[(int) (version.getAndIncrement() % REMEMBERED_CHANGES)] = graph.extendsTopics() ? null : filter;
    }

    /** The filters whose subscriptions changed between two versions, or null if any route may have changed. */
    @Nullable
    Set<TopicFilter> changedBetween(long from, long to) {
        long stamp = lock.readLock();
        try {
            if (version.get() - from > REMEMBERED_CHANGES) {
                return null;
            }
            Set<TopicFilter> filters = new HashSet<>();
            for (long each = from; each < to; each++) {
                TopicFilter filter = changes[(int) (each % REMEMBERED_CHANGES)];
                if (filter == null) {
                    return null;
                }
                filters.add(filter);
            }
            return filters;
        } finally {
            lock.unlockRead(stamp);
        }
    }

    /** Defines an exchange. A null spec deletes it. */
    public void setExchange(String name, @Nullable ExchangeSpec spec) {
        change(() -> graph.define(name, spec));
    }

    public void setBinding(ExchangeBinding binding, boolean present) {
        change(() -> {
            ExchangeIndex source = requireNonNull(graph.exchanges.get(binding.source()));
            if (present) {
                source.add(binding);
            } else {
                source.remove(binding);
            }
        });
    }

    /** Tells the exchanges which queue or log an address names. Null means that it was deleted. */
    public void setDestination(Address address, @Nullable Destination destination) {
        change(() -> graph.destinations.compute(address, (name, old) -> destination));
    }

    private void change(Runnable change) {
        long stamp = lock.writeLock();
        try {
            change.run();
            note(null);
        } finally {
            lock.unlockWrite(stamp);
        }
    }

    long version() {
        return version.get();
    }

    /** The route of one message to an exchange, without a cache. Topics that fail the test lead nowhere. */
    public Route route(Message message, Predicate<Topic> receivable) {
        return route(message.address(), message, receivable);
    }

    /** A log stands for its records on its home topic. */
    public Route route(Address from, Message message, Predicate<Topic> receivable) {
        return match(from, receivable, message, Route::new)
                .narrow(message, null)
                .crossed(message);
    }

    /**
     * Finds the route from a topic or an exchange. A log's address stands for its records on its home topic. Without a
     * message, the route holds for every message. {@code routes} builds it from the bindings that were found.
     */
    Route match(
            Address address,
            Predicate<Topic> receivable,
            @Nullable Message message,
            BiFunction<List<Binding>, List<Address>, Route> routes) {
        List<Binding> found;
        Walk walk = null;
        long stamp = lock.readLock();
        try {
            Address start = address instanceof Address.Log ? HomeTopic.of(address.name()) : address;
            Guard rules = guardFor(address);
            if (rules == null) {
                found = List.of();
            } else if (start instanceof Topic topic && !graph.extendsTopics()) {
                found = receivable.test(topic) ? subscribers(topic, rules) : List.of();
            } else {
                walk = new Walk(graph, topic -> subscribers(topic, rules), receivable, rules, message);
                walk.from(start);
                found = walk.found;
            }
        } finally {
            lock.unlockRead(stamp);
        }
        if (walk == null) {
            return found.isEmpty() ? Route.NOWHERE : routes.apply(found, List.of());
        }
        return walk.readsHeaders && message == null
                ? Route.perMessage(each -> match(address, receivable, each, Route::new))
                : routes.apply(found, walk.named);
    }

    /** Null for a log that is gone. */
    private @Nullable Guard guardFor(Address address) {
        if (!(address instanceof Address.Log)) {
            return guard;
        }
        return graph.destinations.get(address) instanceof Destination.ToLog to ? guard.forRecordsOf(to.log()) : null;
    }

    private List<Binding> subscribers(Topic topic, Guard rules) {
        List<Binding> bindings = tree.match(topic);
        bindings.removeIf(binding -> binding.subscription().filter().hides(topic)
                || (binding.owner != null && !rules.passes(binding.owner, topic))
                || (binding.destination instanceof Destination.Live live && !rules.passes(live, topic)));
        return bindings;
    }
}
