package io.crossdock.core.engine.trace;

import io.crossdock.api.Address;
import io.crossdock.api.TraceContext;

/** Makes spans for the tests of other packages. */
public final class SampleSpans {
    private SampleSpans() {}

    public static Span in(String namespace) {
        return new Span(
                new Span.Source(namespace, 1),
                Span.Operation.WAIT,
                new TraceContext(1, 2, 3, "", 4),
                5,
                new Address.Queue("work"));
    }
}
