package io.crossdock.cli.migrate.plan;

import io.crossdock.api.Address;
import io.crossdock.api.Digests;
import java.util.Map;
import java.util.TreeMap;

/**
 * The messages of one queue or log of the other broker, and the bridge that fetches them. A queue's are moved, and a log's
 * are copied.
 *
 * @param source the bridge's fields, but for {@code local}
 */
public record Backlog(String namespace, Address local, Map<String, Object> source) {
    boolean isCopy() {
        return local instanceof Address.Log;
    }

    public String label() {
        return local + Plan.where(namespace);
    }

    /** The same in each run, so that a later one takes over what an earlier one has left. */
    public String bridgeName() {
        String name = local.name().replaceAll("[^\\w.-]", "-");
        return "migrate-" + name.substring(0, Math.min(name.length(), 40)) + "-"
                + Digests.fingerprint(local, source.get("url")).substring(0, 8);
    }

    public Map<String, Object> bridge(boolean paused) {
        Map<String, Object> fields = new TreeMap<>(source);
        fields.putAll(Map.of("local", local.toString(), "paused", paused));
        return fields;
    }

    /** Leaves out the password. */
    @Override
    public String toString() {
        return label();
    }
}
