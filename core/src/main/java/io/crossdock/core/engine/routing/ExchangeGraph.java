package io.crossdock.core.engine.routing;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The exchanges, and the queues and logs that they can name. Guarded by the router's lock. */
final class ExchangeGraph {
    final Map<String, ExchangeIndex> exchanges = new HashMap<>();
    final Map<String, ExchangeIndex> mounted = new TreeMap<>();
    final Map<Address, Destination> destinations = new HashMap<>();

    /** A route that it has led to may be cached after the queue has gone, and then its shard finds nothing there. */
    final Function<String, @Nullable Destination> generated;

    ExchangeGraph(Function<String, @Nullable Destination> generated) {
        this.generated = generated;
    }

    void define(String name, @Nullable ExchangeSpec spec) {
        ExchangeIndex old = exchanges.remove(name);
        mounted.remove(name);
        if (spec != null) {
            ExchangeIndex exchange = new ExchangeIndex(spec, old);
            exchanges.put(name, exchange);
            if (spec.mount() != null) {
                mounted.put(name, exchange);
            }
        }
    }

    /** Whether a publish on a topic may go on through an exchange. */
    boolean extendsTopics() {
        for (ExchangeIndex exchange : mounted.values()) {
            if (exchange.leadsAnywhere()) {
                return true;
            }
        }
        return false;
    }
}
