package io.crossdock.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The definition of an exchange: a named router, which holds no messages.
 *
 * @param prefix for {@link Matching#NAME}, what precedes the key in the name. Otherwise the topic at which the exchange is
 *     mounted (empty for the root), or null: what reaches it is published below that topic, and the other way round.
 * @param alternate the exchange that gets what nothing here matches
 * @param internal whether only other exchanges may send to it
 * @param autoDelete whether it goes with its last binding
 * @param attribute the adapter's own record of it, which core only keeps
 * @param hashed for {@link Matching#HASH}: empty for the key, {@link #HEADER} and a name, or one of {@link #FIELDS}
 */
public record ExchangeSpec(
        String name,
        Matching matching,
        @Nullable String prefix,
        @Nullable String alternate,
        boolean internal,
        boolean autoDelete,
        String attribute,
        String hashed) {
    public static final String HEADER = "header:";
    public static final List<String> FIELDS = List.of("message_id", "correlation_id", "timestamp");

    /** The exchange that reaches every queue and log by its name. */
    public static final String BY_NAME = "amq.default";

    /** Which bindings take a message. */
    public enum Matching {
        /** Those with its key. */
        EXACT,
        ALL,
        /** Those whose headers its properties have. */
        HEADERS,
        /** Those whose key is a pattern for its key: dots separate words, {@code *} is one and {@code #} any number. */
        TOPIC,
        /** None: it goes to the queue or log that the key names. */
        NAME,
        /** One, picked by a hash. The key of a binding is its weight. */
        HASH
    }

    public ExchangeSpec(
            String name,
            Matching matching,
            @Nullable String prefix,
            @Nullable String alternate,
            boolean internal,
            boolean autoDelete,
            String attribute) {
        this(name, matching, prefix, alternate, internal, autoDelete, attribute, "");
    }

    public ExchangeSpec withAlternate(String value) {
        return new ExchangeSpec(name, matching, prefix, value, internal, autoDelete, attribute, hashed);
    }

    /** Whether two messages with one key may go different ways. */
    public boolean readsMessages() {
        return matching == Matching.HEADERS || !hashed.isEmpty();
    }

    public static ExchangeSpec of(String name, Matching matching) {
        return new ExchangeSpec(name, matching, null, null, false, false, "");
    }

    public ExchangeSpec withPrefix(@Nullable String value) {
        return new ExchangeSpec(name, matching, value, alternate, internal, autoDelete, attribute, hashed);
    }

    /** The topic at which it is mounted, or null. */
    public @Nullable String mount() {
        return matching == Matching.NAME ? null : prefix;
    }
}
