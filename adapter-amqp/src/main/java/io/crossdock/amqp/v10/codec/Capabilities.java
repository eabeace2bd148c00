package io.crossdock.amqp.v10.codec;

import java.util.Arrays;
import java.util.Set;
import org.apache.qpid.protonj2.types.Symbol;
import org.jspecify.annotations.Nullable;

/** The capabilities of links and termini that the broker acts on. */
public final class Capabilities {
    static final Symbol QUEUE = Symbol.valueOf("queue");
    public static final Symbol TOPIC = Symbol.valueOf("topic");
    static final Symbol TEMPORARY_QUEUE = Symbol.valueOf("temporary-queue");
    static final Symbol TEMPORARY_TOPIC = Symbol.valueOf("temporary-topic");
    public static final Symbol SHARED = Symbol.valueOf("shared");
    public static final Symbol GLOBAL = Symbol.valueOf("global");
    public static final Symbol EXCLUSIVE = Symbol.valueOf("exclusive");
    public static final Symbol SINGLE_ACTIVE = Symbol.valueOf("single-active");
    public static final Symbol SHARED_SUBSCRIPTIONS = Symbol.valueOf("SHARED-SUBS");

    private static final Set<Symbol> OF_TERMINI =
            Set.of(QUEUE, TOPIC, TEMPORARY_QUEUE, TEMPORARY_TOPIC, SHARED, GLOBAL, EXCLUSIVE, SINGLE_ACTIVE);

    private Capabilities() {}

    public static boolean has(Symbol @Nullable [] capabilities, Symbol wanted) {
        return capabilities != null && Arrays.asList(capabilities).contains(wanted);
    }

    public static boolean markTopic(Symbol @Nullable [] capabilities) {
        return has(capabilities, TOPIC) || has(capabilities, TEMPORARY_TOPIC);
    }

    /** The requested capabilities that the broker supports, for its answer. */
    public static Symbol @Nullable [] supported(Symbol @Nullable [] asked) {
        Symbol[] known = OF_TERMINI.stream().filter(one -> has(asked, one)).toArray(Symbol[]::new);
        return known.length == 0 ? null : known;
    }
}
