package io.crossdock.amqp.v10.address;

import io.crossdock.api.Refusal;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.qpid.protonj2.types.DescribedType;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.jspecify.annotations.Nullable;

/** The selector, no-local and stream offset filters of a source. They are known by descriptor, since clients name them as they like. */
public final class SourceFilters {
    private static final Set<Object> SELECTOR =
            Set.of(UnsignedLong.valueOf(0x468C_0000_0004L), Symbol.valueOf("apache.org:selector-filter:string"));
    private static final Set<Object> NO_LOCAL =
            Set.of(UnsignedLong.valueOf(0x468C_0000_0003L), Symbol.valueOf("apache.org:no-local-filter:list"));

    private static final Symbol STREAM_OFFSET = Symbol.valueOf("rabbitmq:stream-offset-spec");

    private final Map<Symbol, Object> applied = new LinkedHashMap<>();
    private @Nullable String selector;
    private boolean noLocal;
    private @Nullable Object streamOffset;

    public SourceFilters(@Nullable Map<Symbol, Object> filters, Addresses.Kind kind) {
        boolean topic = kind == Addresses.Kind.TOPIC;
        boolean log = kind == Addresses.Kind.LOG || kind == Addresses.Kind.STREAM;
        if (filters == null) {
            return;
        }
        for (Map.Entry<Symbol, Object> entry : filters.entrySet()) {
            // Some of RabbitMQ's clients leave the descriptor out, and it takes that too.
            Object descriptor =
                    entry.getValue() instanceof DescribedType described ? described.getDescriptor() : entry.getKey();
            if (log && STREAM_OFFSET.equals(descriptor)) {
                Object value = entry.getValue();
                streamOffset = plain(value instanceof DescribedType described ? described.getDescribed() : value);
                applied.put(entry.getKey(), entry.getValue());
            }
            if (!(entry.getValue() instanceof DescribedType filter) || filter.getDescriptor() == null) {
                continue;
            }
            if (SELECTOR.contains(filter.getDescriptor())) {
                if (!(filter.getDescribed() instanceof String text) || selector != null) {
                    throw Refusal.invalid("a source can have one selector filter, which must be a string");
                }
                selector = text.isBlank() ? null : IdSelectors.rewrite(text);
                applied.put(entry.getKey(), filter);
            } else if (topic && NO_LOCAL.contains(filter.getDescriptor())) {
                noLocal = true;
                applied.put(entry.getKey(), filter);
            }
        }
    }

    public @Nullable String selector() {
        return selector;
    }

    private static Object plain(@Nullable Object offset) {
        if (offset instanceof Date time) {
            return time.toInstant();
        }
        return offset instanceof Number number ? (Object) number.longValue() : String.valueOf(offset);
    }

    /** As {@code StreamOffsets} takes it. */
    public @Nullable Object streamOffset() {
        return streamOffset;
    }

    public boolean noLocal() {
        return noLocal;
    }

    /** The filters that are in force, which is how the client learns that the others are not. */
    public @Nullable Map<Symbol, Object> applied() {
        return applied.isEmpty() ? null : applied;
    }
}
