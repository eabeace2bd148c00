package io.crossdock.amqp.v10;

import java.util.Arrays;
import java.util.Set;
import org.apache.qpid.protonj2.types.Symbol;
import org.jspecify.annotations.Nullable;

/** The capabilities of links and termini that the broker acts on. */
final class Capabilities {
    static final Symbol QUEUE = Symbol.valueOf("queue");
    static final Symbol TOPIC = Symbol.valueOf("topic");
    static final Symbol TEMPORARY_QUEUE = Symbol.valueOf("temporary-queue");
    static final Symbol TEMPORARY_TOPIC = Symbol.valueOf("temporary-topic");
    static final Symbol SHARED = Symbol.valueOf("shared");
    static final Symbol GLOBAL = Symbol.valueOf("global");
    static final Symbol EXCLUSIVE = Symbol.valueOf("exclusive");
    static final Symbol SINGLE_ACTIVE = Symbol.valueOf("single-active");
    static final Symbol SHARED_SUBSCRIPTIONS = Symbol.valueOf("SHARED-SUBS");

    private static final Set<Symbol> OF_TERMINI =
            Set.of(QUEUE, TOPIC, TEMPORARY_QUEUE, TEMPORARY_TOPIC, SHARED, GLOBAL, EXCLUSIVE, SINGLE_ACTIVE);

    private Capabilities() {}

    static boolean has(Symbol @Nullable [] capabilities, Symbol wanted) {
        return capabilities != null && Arrays.asList(capabilities).contains(wanted);
    }

    static boolean markTopic(Symbol @Nullable [] capabilities) {
        return has(capabilities, TOPIC) || has(capabilities, TEMPORARY_TOPIC);
    }

    /** Those of a terminus that the broker supports, for its answer. */
    static Symbol @Nullable [] supported(Symbol @Nullable [] asked) {
        Symbol[] known = OF_TERMINI.stream().filter(one -> has(asked, one)).toArray(Symbol[]::new);
        return known.length == 0 ? null : known;
    }
}
