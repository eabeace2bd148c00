package io.crossdock.core.routing;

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
    private Map<Topic, Route> routes = new HashMap<>();
    private long version;
    private int weight;

    /** Topics that fail the test go nowhere. */
    public RouteCache(Router router, Predicate<Topic> receivable) {
        this.router = router;
        this.receivable = receivable;
    }

    public Route route(Topic topic, Message message, @Nullable Client publisher) {
        return routeOfAny(topic).narrow(message, publisher);
    }

    /** Before selectors have had their say; good only for {@link Route#reaches}. */
    public Route routeOfAny(Topic topic) {
        long current = router.version();
        if (current != version || weight > MAX_WEIGHT) {
            routes = new HashMap<>();
            version = current;
            weight = 0;
        }
        Route route = routes.get(topic);
        if (route == null) {
            route = receivable.test(topic) ? router.match(topic) : Route.NOWHERE;
            routes.put(topic, route);
            weight += 1 + route.size() / 16 + topic.utf8().length / TOPIC_BYTES_PER_WEIGHT;
        }
        return route;
    }
}
