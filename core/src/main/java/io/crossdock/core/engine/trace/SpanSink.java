package io.crossdock.core.engine.trace;

/** Where a node's spans go. Any thread may call it, and it never makes one wait. */
public interface SpanSink {
    /** A random id, never zero. */
    long newSpanId();

    /** Takes a span that has ended, or drops it if too many wait. */
    void add(Span span);

    /** Has another thread do work that is too slow for a loop, unless too much waits. The work holds this many bytes. */
    void later(int sizeBytes, Runnable work);
}
