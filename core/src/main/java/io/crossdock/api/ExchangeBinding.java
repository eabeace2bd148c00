package io.crossdock.api;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Leads from an exchange to a queue, a log or another exchange. It is deleted when either end is.
 *
 * @param headers for an exchange that matches by headers, the wanted properties; null asks only that one is present
 * @param matchAny whether one of them is enough
 * @param attribute tells apart bindings that are otherwise equal
 */
public record ExchangeBinding(
        String source,
        Address destination,
        String key,
        Map<String, @Nullable Object> headers,
        boolean matchAny,
        String attribute) {
    public ExchangeBinding {
        if (destination instanceof Topic) {
            throw Refusal.invalid("to reach topics, bind to a space that is mounted on them");
        }
        destination =
                destination instanceof Address.Exchange ? Address.Exchange.named(destination.name()) : destination;
        headers = Collections.unmodifiableMap(new TreeMap<>(headers));
    }

    public static ExchangeBinding of(String source, Address destination, String key) {
        return new ExchangeBinding(source, destination, key, Map.of(), false, "");
    }
}
