package io.crossdock.core.engine.routing;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Values;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One exchange's bindings, arranged for matching. Guarded by the router's lock. */
final class ExchangeIndex {
    /** Precedes the words of every key, since a key may have none and a topic may not. */
    private static final String ROOT = "k";

    final ExchangeSpec spec;
    private final Map<String, Set<ExchangeBinding>> byKey = new HashMap<>();
    private final TopicTree<ExchangeBinding> patterns = new TopicTree<>();

    ExchangeIndex(ExchangeSpec spec, @Nullable ExchangeIndex replaced) {
        this.spec = spec;
        if (replaced != null) {
            replaced.all().forEach(this::add);
        }
    }

    void add(ExchangeBinding binding) {
        byKey.computeIfAbsent(binding.key(), unused -> new LinkedHashSet<>(2)).add(binding);
        if (spec.matching() == ExchangeSpec.Matching.TOPIC) {
            patterns.add(pattern(binding.key()), binding);
        }
    }

    void remove(ExchangeBinding binding) {
        byKey.computeIfPresent(binding.key(), (key, same) -> same.remove(binding) && same.isEmpty() ? null : same);
        if (spec.matching() == ExchangeSpec.Matching.TOPIC) {
            patterns.remove(pattern(binding.key()), binding);
        }
    }

    boolean leadsAnywhere() {
        return !byKey.isEmpty() || spec.alternate() != null;
    }

    /** An exchange that matches by headers matches nothing without the message. */
    List<ExchangeBinding> match(List<String> keys, @Nullable Message message) {
        return switch (spec.matching()) {
            case EXACT ->
                keys.stream()
                        .flatMap(key -> byKey.getOrDefault(key, Set.of()).stream())
                        .toList();
            case TOPIC ->
                keys.stream()
                        .flatMap(key -> patterns.match(words(key)).stream())
                        .toList();
            case ALL -> all().toList();
            case HEADERS ->
                all().filter(binding -> message != null && hasHeaders(message.content(), binding))
                        .toList();
            case HASH -> ConsistentHash.pick(all(), spec.hashed(), keys.get(0), message);
            case NAME -> List.of();
        };
    }

    private Stream<ExchangeBinding> all() {
        return byKey.values().stream().flatMap(Set::stream);
    }

    private static Topic words(String key) {
        return Topic.of(key.isEmpty() ? ROOT : ROOT + "/" + Address.Exchange.respell(key));
    }

    private static TopicFilter pattern(String key) {
        return TopicFilter.of(Arrays.stream(words(key).levels())
                .map(word -> word.equals("*") || word.equals("#")
                        ? TopicFilter.Level.parse(word)
                        : TopicFilter.Level.literal(word))
                .toList());
    }

    private static boolean hasHeaders(Content content, ExchangeBinding binding) {
        Predicate<Map.Entry<String, @Nullable Object>> present = header -> content.properties().stream()
                .anyMatch(property ->
                        property.name().equals(header.getKey()) && satisfies(property.value(), header.getValue()));
        return binding.matchAny()
                ? binding.headers().entrySet().stream().anyMatch(present)
                : binding.headers().entrySet().stream().allMatch(present);
    }

    /** Clients differ in the width that they give a number, and some protocols have only text. */
    private static boolean satisfies(@Nullable Object value, @Nullable Object wanted) {
        if (wanted == null) {
            return true;
        }
        if (value instanceof Property.Untyped || (value instanceof Number && wanted instanceof Number)) {
            return Values.text(value).equals(Values.text(wanted));
        }
        return Objects.deepEquals(value, wanted);
    }
}
