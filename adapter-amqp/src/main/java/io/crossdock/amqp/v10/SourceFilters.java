package io.crossdock.amqp.v10;

import io.crossdock.api.Refusal;
import java.time.Instant;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.qpid.protonj2.types.DescribedType;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnknownDescribedType;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.jspecify.annotations.Nullable;

/** The selector, no-local and stream offset filters of a source. They are known by descriptor, since clients name them as they like. */
final class SourceFilters {
    private static final Set<Object> SELECTOR =
            Set.of(UnsignedLong.valueOf(0x468C_0000_0004L), Symbol.valueOf("apache.org:selector-filter:string"));
    private static final Set<Object> NO_LOCAL =
            Set.of(UnsignedLong.valueOf(0x468C_0000_0003L), Symbol.valueOf("apache.org:no-local-filter:list"));

    private static final Symbol STREAM_OFFSET = Symbol.valueOf("rabbitmq:stream-offset-spec");

    private static final int ATTACH_SOURCE = 5;
    private static final int SOURCE_FILTER = 7;

    private final Map<Symbol, Object> applied = new LinkedHashMap<>();
    private @Nullable String selector;
    private boolean noLocal;
    private @Nullable Object streamOffset;

    SourceFilters(@Nullable Map<Symbol, Object> filters, Addresses.Kind kind) {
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
                streamOffset = plain(
                        entry.getValue() instanceof DescribedType described
                                ? described.getDescribed()
                                : entry.getValue());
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

    @Nullable
    String selector() {
        return selector;
    }

    /** protonj2 decodes a timestamp as a long, which would pass for an offset. So the filters are read again from the attach. */
    static void restoreTimestamps(Map<Symbol, Object> filters, TypeReader attach) {
        for (int field : new int[] {ATTACH_SOURCE, SOURCE_FILTER}) {
            attach.descriptor();
            attach.enterList();
            IntStream.range(0, field).forEach(earlier -> attach.skip());
        }
        for (int left = attach.enterMap(); left > 0; left--) {
            Symbol name = Symbol.valueOf(String.valueOf(attach.value(0)));
            Object decoded = filters.get(name);
            if (!((decoded instanceof DescribedType described ? described.getDescribed() : decoded) instanceof Long)) {
                attach.skip();
            } else if (attach.value(0) instanceof Instant time) {
                Date date = Date.from(time);
                filters.put(
                        name,
                        decoded instanceof DescribedType described
                                ? new UnknownDescribedType(described.getDescriptor(), date)
                                : date);
            }
        }
    }

    private static Object plain(@Nullable Object offset) {
        if (offset instanceof Date time) {
            return time.toInstant();
        }
        return offset instanceof Number number ? (Object) number.longValue() : String.valueOf(offset);
    }

    /** As {@link io.crossdock.amqp.StreamOffsets} takes it. */
    @Nullable
    Object streamOffset() {
        return streamOffset;
    }

    boolean noLocal() {
        return noLocal;
    }

    /** The filters that are in force, which is how the client learns that the others are not. */
    @Nullable
    Map<Symbol, Object> applied() {
        return applied.isEmpty() ? null : applied;
    }
}
