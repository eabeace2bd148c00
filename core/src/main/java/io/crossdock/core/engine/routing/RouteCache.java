package io.crossdock.core.engine.routing;

import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One loop's recent routes in one namespace. A change of subscriptions drops the routes of the topics that its filter
 * matches, and those of exchanges and logs. Passing its budget empties it. */
public final class RouteCache {
    private static final int HEAP_SHARE = 16;
    // Estimates: an address with its map entry, a route without subscribers, and one subscriber of a route.
    private static final int ADDRESS_BYTES = 144;
    private static final int ROUTE_BYTES = 320;
    private static final int BINDING_BYTES = 64;

    /** Each wildcard filter costs a pass over the topics, so after more of them it is quicker to start afresh. */
    private static final int MAX_SWEEPS = 32;

    /** Keeps the place of a topic whose route has been dropped. */
    private static final Route STALE = new Route(List.of(), List.of());

    private final Router router;
    private final Predicate<Topic> receivable;
    private final Budget budget;
    private Map<Address, Route> routes = Map.of();

    /** A fleet's topics mostly match the same few subscriptions, and then share one route. */
    private Map<List<Binding>, Route> shared = Map.of();

    private CachedTopics topics = new CachedTopics();
    private final List<Address> others = new ArrayList<>();
    private long version;
    private long usedBytes;

    /** What the caches of all namespaces on one loop may take together. Owned by that loop. */
    public static final class Budget {
        private final long limitBytes;
        private final Set<RouteCache> filled = new HashSet<>();
        private long usedBytes;

        public Budget(long limitBytes) {
            this.limitBytes = limitBytes;
        }

        /** The budget of each loop, when there are this many. */
        public static Budget ofEach(int loops) {
            return new Budget(Runtime.getRuntime().maxMemory() / HEAP_SHARE / loops);
        }

        /** The largest cache goes, so that a namespace with many topics leaves the others their routes. */
        private void makeRoom() {
            while (usedBytes > limitBytes) {
                Collections.max(filled, Comparator.comparingLong(cache -> cache.usedBytes))
                        .clear();
            }
        }
    }

    /** Topics that fail the test go nowhere. */
    public RouteCache(Router router, Predicate<Topic> receivable, Budget budget) {
        this.router = router;
        this.receivable = receivable;
        this.budget = budget;
    }

    /** The route from a topic or an exchange, with its hops. A log's address stands for its records on its home topic. */
    public Route route(Address address, Message message, @Nullable Client publisher) {
        return routeHere(address, message, publisher).crossed(message);
    }

    /** The same, without following any share. */
    public Route routeHere(Address address, Message message, @Nullable Client publisher) {
        return routeOfAny(address).narrow(message, publisher);
    }

    /** The route before selectors are applied, which is good only for {@link Route#reaches}. */
    @SuppressWarnings("ReferenceEquality")
    public Route routeOfAny(Address address) {
        long current = router.version();
        if (current != version) {
            follow(usedBytes == 0 ? null : router.changedBetween(version, current));
            version = current;
        }
        Route route = routes.get(address);
        return route == null || route == STALE ? match(address) : route;
    }

    private Route match(Address address) {
        budget.makeRoom();
        if (usedBytes == 0) {
            routes = new HashMap<>();
            shared = new HashMap<>();
            budget.filled.add(this);
        }
        if (!routes.containsKey(address)) {
            count(sizeBytes(address));
            if (address instanceof Topic topic) {
                topics.add(topic);
            } else {
                others.add(address);
            }
        }
        Route route = router.match(address, receivable, null, this::routeTo);
        routes.put(address, route);
        return route;
    }

    private void follow(@Nullable Set<TopicFilter> changed) {
        if (changed == null
                || changed.stream().filter(TopicFilter::hasWildcards).count() > MAX_SWEEPS) {
            clear();
            return;
        }
        for (Address address : others) {
            routes.remove(address);
            count(-sizeBytes(address));
        }
        others.clear();
        changed.forEach(filter -> topics.forEachMatch(filter, topic -> routes.replace(topic, STALE)));
        // A shared route could keep a subscriber that has gone in memory.
        shared = new HashMap<>();
    }

    public void clear() {
        routes = Map.of();
        shared = Map.of();
        topics = new CachedTopics();
        others.clear();
        budget.filled.remove(this);
        count(-usedBytes);
    }

    private void count(long sizeBytes) {
        usedBytes += sizeBytes;
        budget.usedBytes += sizeBytes;
    }

    private Route routeTo(List<Binding> bindings, List<Address> named) {
        return named.isEmpty()
                ? shared.computeIfAbsent(bindings, unused -> counted(bindings, named))
                : counted(bindings, named);
    }

    private Route counted(List<Binding> bindings, List<Address> named) {
        count(ROUTE_BYTES + (long) BINDING_BYTES * bindings.size());
        for (Address address : named) {
            count(sizeBytes(address));
        }
        return new Route(bindings, named);
    }

    private static long sizeBytes(Address address) {
        long bytes = sizeBytes(address.name());
        if (address instanceof Address.Exchange exchange) {
            for (String key : exchange.keys()) {
                bytes += sizeBytes(key);
            }
        }
        return bytes;
    }

    /** A topic holds its name as text and as UTF-8. */
    private static long sizeBytes(String name) {
        return ADDRESS_BYTES + 2L * name.length();
    }
}
