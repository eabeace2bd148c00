package io.crossdock.api;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Leads from a space to a queue, a log or another space. It goes when either end does.
 *
 * @param headers for a space that matches by headers, the wanted properties; a null value asks only for presence
 * @param matchAny whether one of them is enough
 * @param attribute tells apart bindings that are otherwise equal
 */
public record SpaceBinding(
        String source,
        Address destination,
        String key,
        Map<String, @Nullable Object> headers,
        boolean matchAny,
        String attribute) {
    public SpaceBinding {
        if (destination instanceof Topic) {
            throw Refusal.invalid("to reach topics, bind to a space that is mounted on them");
        }
        destination = destination instanceof Address.Space ? Address.Space.named(destination.name()) : destination;
        headers = Collections.unmodifiableMap(new TreeMap<>(headers));
    }

    public static SpaceBinding of(String source, Address destination, String key) {
        return new SpaceBinding(source, destination, key, Map.of(), false, "");
    }
}
