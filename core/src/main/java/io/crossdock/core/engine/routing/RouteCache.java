package io.crossdock.core.engine.routing;

import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One loop's recent routes. Any change of subscriptions empties it, as does passing its budget. */
public final class RouteCache {
    private static final int HEAP_SHARE = 16;
    // Estimates: an address with its map entry, a route without subscribers, and one subscriber of a route.
    private static final int ADDRESS_BYTES = 128;
    private static final int ROUTE_BYTES = 320;
    private static final int BINDING_BYTES = 64;

    private final Router router;
    private final Predicate<Topic> receivable;
    private final long budgetBytes;
    private Map<Address, Route> routes = new HashMap<>();
    /** A fleet's topics mostly match the same few subscriptions, and then share one route. */
    private Map<List<Binding>, Route> shared = new HashMap<>();

    private long version;
    private long usedBytes;

    /** Topics that fail the test go nowhere. */
    public RouteCache(Router router, Predicate<Topic> receivable, long budgetBytes) {
        this.router = router;
        this.receivable = receivable;
        this.budgetBytes = budgetBytes;
    }

    /** The budget of each cache, when there are this many. */
    public static long budgetBytes(int caches) {
        return Runtime.getRuntime().maxMemory() / HEAP_SHARE / caches;
    }

    /** The route from a topic or an exchange. A log's address stands for its records on its home topic. */
    public Route route(Address address, Message message, @Nullable Client publisher) {
        return routeOfAny(address).narrow(message, publisher);
    }

    /** The route before selectors are applied, which is good only for {@link Route#reaches}. */
    public Route routeOfAny(Address address) {
        long current = router.version();
        if (current != version || usedBytes > budgetBytes) {
            routes = new HashMap<>();
            shared = new HashMap<>();
            version = current;
            usedBytes = 0;
        }
        Route route = routes.get(address);
        if (route == null) {
            route = router.match(address, receivable, null, this::routeTo);
            routes.put(address, route);
            usedBytes += sizeBytes(address);
        }
        return route;
    }

    private Route routeTo(List<Binding> bindings, List<Address> named) {
        return named.isEmpty()
                ? shared.computeIfAbsent(bindings, unused -> counted(bindings, named))
                : counted(bindings, named);
    }

    private Route counted(List<Binding> bindings, List<Address> named) {
        usedBytes += ROUTE_BYTES + (long) BINDING_BYTES * bindings.size();
        for (Address address : named) {
            usedBytes += sizeBytes(address);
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
