package io.crossdock.core.engine.routing;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.StampedLock;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A namespace's subscriptions, in one tree, and every exchange; all loops share them. A change is visible everywhere when its call returns. Publishers
 * go through a {@link RouteCache}, so they take the lock only after a change or for a topic that is new to them.
 */
public final class Router {
    private final TopicTree<Binding> tree = new TopicTree<>();
    private final ExchangeGraph graph = new ExchangeGraph();
    private final StampedLock lock = new StampedLock();
    private final AtomicLong version = new AtomicLong();

    private final Guard guard;

    public Router(Guard guard) {
        this.guard = guard;
    }

    /** Empties the caches of routes, after a change of rights. */
    public void refresh() {
        change(() -> {});
    }

    /** Swaps bindings in one step, so that a subscription that is replaced misses nothing. */
    public void replace(Collection<Binding> removed, Collection<Binding> added) {
        if (!removed.isEmpty() || !added.isEmpty()) {
            change(() -> {
                removed.forEach(binding -> tree.remove(binding.subscription().filter(), binding));
                added.forEach(binding -> tree.add(binding.subscription().filter(), binding));
            });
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
            version.incrementAndGet();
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
