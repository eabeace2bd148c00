package io.crossdock.core.routing;

import io.crossdock.api.Address;
import io.crossdock.api.SpaceSpec;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The spaces, and the queues and logs that they can name. Guarded by the router's lock. */
final class SpaceGraph {
    final Map<String, SpaceIndex> spaces = new HashMap<>();
    final Map<String, SpaceIndex> mounted = new TreeMap<>();
    final Map<Address, Destination> destinations = new HashMap<>();

    void define(String name, @Nullable SpaceSpec spec) {
        SpaceIndex old = spaces.remove(name);
        mounted.remove(name);
        if (spec != null) {
            SpaceIndex space = new SpaceIndex(spec, old);
            spaces.put(name, space);
            if (spec.mount() != null) {
                mounted.put(name, space);
            }
        }
    }

    /** Whether a publish on a topic may go on through a space. */
    boolean extendsTopics() {
        for (SpaceIndex space : mounted.values()) {
            if (space.leadsAnywhere()) {
                return true;
            }
        }
        return false;
    }
}
