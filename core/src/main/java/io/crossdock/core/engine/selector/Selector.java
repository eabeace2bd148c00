package io.crossdock.core.engine.selector;

import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBufUtil;
import org.jspecify.annotations.Nullable;

/** A parsed selector. It is immutable, and matches in time proportional to its length times that of a value. */
public final class Selector {
    private final Expression condition;

    private Selector(Expression condition) {
        this.condition = condition;
    }

    /** Returns null for no selector, which a blank one is too. Throws a refusal that says where the mistake is. */
    public static @Nullable Selector parse(@Nullable String text, Limits limits) {
        if (text != null && ByteBufUtil.utf8Bytes(text) > limits.selectorBytes()) {
            throw Refusal.tooLarge("the selector is longer than limits.selectorSize, " + limits.selectorBytes());
        }
        return parse(text, limits.selectorDepth(), true);
    }

    /** Parses a stored selector, which passed the limits that applied when it was stored. */
    public static @Nullable Selector parseStored(@Nullable String text) {
        return parse(text, Integer.MAX_VALUE, false);
    }

    private static @Nullable Selector parse(@Nullable String text, int maxDepth, boolean strict) {
        return text == null || text.isBlank()
                ? null
                : new Selector(new Parser(new Tokens(text), maxDepth, strict).selector());
    }

    /** A message that cannot be decoded matches nothing. */
    public boolean matches(Message message, int failures) {
        try {
            return condition.evaluate(new Fields(message, failures)) instanceof Boolean result && result;
        } catch (Refusal undecodable) {
            return false;
        }
    }
}
