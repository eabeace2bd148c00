package io.crossdock.core.engine.selector;

import org.jspecify.annotations.Nullable;

/** Part of a selector. Null is SQL's unknown. */
@FunctionalInterface
interface Expression {
    @Nullable
    Object evaluate(Fields fields);
}
