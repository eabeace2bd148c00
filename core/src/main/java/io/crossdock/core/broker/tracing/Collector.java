package io.crossdock.core.broker.tracing;

import io.crossdock.core.engine.trace.Span;
import java.io.IOException;
import java.util.List;

/** The way to an OpenTelemetry collector. */
public interface Collector extends AutoCloseable {
    /** Waits until the spans have been taken, and repeats what OTLP allows to be repeated. They are all of one namespace. */
    void send(List<Span> spans) throws IOException, InterruptedException;

    @Override
    void close();
}
