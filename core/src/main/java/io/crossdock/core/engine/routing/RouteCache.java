package io.crossdock.core.engine.routing;

import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One loop's recent routes in one namespace. Any change of subscriptions empties it, as does passing its budget. */
public final class RouteCache {
    private static final int HEAP_SHARE = 16;
    // Estimates: an address with its map entry, a route without subscribers, and one subscriber of a route.
    private static final int ADDRESS_BYTES = 128;
    private static final int ROUTE_BYTES = 320;
    private static final int BINDING_BYTES = 64;

    private final Router router;
    private final Predicate<Topic> receivable;
    private final Budget budget;
    private Map<Address, Route> routes = Map.of();

    /** A fleet's topics mostly match the same few subscriptions, and then share one route. */
    private Map<List<Binding>, Route> shared = Map.of();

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
    public Route routeOfAny(Address address) {
        long current = router.version();
        if (current != version) {
            clear();
            version = current;
        }
        Route route = routes.get(address);
        if (route == null) {
            budget.makeRoom();
            if (usedBytes == 0) {
                routes = new HashMap<>();
                shared = new HashMap<>();
                budget.filled.add(this);
            }
            count(sizeBytes(address));
            route = router.match(address, receivable, null, this::routeTo);
            routes.put(address, route);
        }
        return route;
    }

    public void clear() {
        routes = Map.of();
        shared = Map.of();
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
