package io.crossdock.core.routing;

import io.crossdock.api.Topic;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.StampedLock;

/**
 * Every subscription, in one tree that all loops share. A change is visible everywhere when its call returns. Publishers
 * go through a {@link RouteCache}, so they take the lock only after a change or for a topic that is new to them.
 */
public final class Router {
    private final TopicTree<Binding> tree = new TopicTree<>();
    private final StampedLock lock = new StampedLock();
    private final AtomicLong version = new AtomicLong();

    /** Swaps bindings in one step, so that a subscription that is replaced misses nothing. */
    public void replace(Collection<Binding> removed, Collection<Binding> added) {
        if (removed.isEmpty() && added.isEmpty()) {
            return;
        }
        long stamp = lock.writeLock();
        try {
            removed.forEach(binding -> tree.remove(binding.subscription().filter(), binding));
            added.forEach(binding -> tree.add(binding.subscription().filter(), binding));
            version.incrementAndGet();
        } finally {
            lock.unlockWrite(stamp);
        }
    }

    long version() {
        return version.get();
    }

    Route match(Topic topic) {
        List<Binding> bindings;
        long stamp = lock.readLock();
        try {
            bindings = tree.match(topic);
        } finally {
            lock.unlockRead(stamp);
        }
        bindings.removeIf(binding -> binding.subscription().filter().hides(topic));
        return bindings.isEmpty() ? Route.NOWHERE : new Route(bindings);
    }
}
