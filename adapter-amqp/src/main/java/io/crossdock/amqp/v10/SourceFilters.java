package io.crossdock.amqp.v10;

import io.crossdock.api.Refusal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.qpid.protonj2.types.DescribedType;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.jspecify.annotations.Nullable;

/** The selector and no-local filters of a source. They are known by descriptor, since clients name them as they like. */
final class SourceFilters {
    private static final Set<Object> SELECTOR =
            Set.of(UnsignedLong.valueOf(0x468C_0000_0004L), Symbol.valueOf("apache.org:selector-filter:string"));
    private static final Set<Object> NO_LOCAL =
            Set.of(UnsignedLong.valueOf(0x468C_0000_0003L), Symbol.valueOf("apache.org:no-local-filter:list"));

    private final Map<Symbol, Object> applied = new LinkedHashMap<>();
    private @Nullable String selector;
    private boolean noLocal;

    SourceFilters(@Nullable Map<Symbol, Object> filters, boolean topic) {
        if (filters == null) {
            return;
        }
        for (Map.Entry<Symbol, Object> entry : filters.entrySet()) {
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

    boolean noLocal() {
        return noLocal;
    }

    /** The filters that are in force, which is how the client learns that the others are not. */
    @Nullable
    Map<Symbol, Object> applied() {
        return applied.isEmpty() ? null : applied;
    }
}
