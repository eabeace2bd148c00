package io.crossdock.core.routing;

import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One loop's recent routes. Any change of subscriptions empties it. */
public final class RouteCache {
    private static final int MAX_WEIGHT = 1 << 16;
    private static final int TOPIC_BYTES_PER_WEIGHT = 64;

    private final Router router;
    private final Predicate<Topic> receivable;
    private Map<Address, Route> routes = new HashMap<>();
    private long version;
    private int weight;

    /** Topics that fail the test go nowhere. */
    public RouteCache(Router router, Predicate<Topic> receivable) {
        this.router = router;
        this.receivable = receivable;
    }

    /** From a topic or a space. */
    public Route route(Address address, Message message, @Nullable Client publisher) {
        return routeOfAny(address).narrow(message, publisher);
    }

    /** Before selectors have had their say; good only for {@link Route#reaches}. */
    public Route routeOfAny(Address address) {
        long current = router.version();
        if (current != version || weight > MAX_WEIGHT) {
            routes = new HashMap<>();
            version = current;
            weight = 0;
        }
        Route route = routes.get(address);
        if (route == null) {
            route = router.match(address, receivable, null);
            routes.put(address, route);
            weight += 1 + route.size() / 16 + length(address) / TOPIC_BYTES_PER_WEIGHT;
        }
        return route;
    }

    private static int length(Address address) {
        return address instanceof Address.Space space
                ? space.keys().stream()
                        .mapToInt(key -> key.length() + TOPIC_BYTES_PER_WEIGHT)
                        .sum()
                : address.name().length();
    }
}
