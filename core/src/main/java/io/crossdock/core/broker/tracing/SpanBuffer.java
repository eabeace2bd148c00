package io.crossdock.core.broker.tracing;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.engine.trace.Span;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The spans that wait for the collector, by namespace. A namespace may hold only as much as is still free, so however many spans one
 * makes, the others find room. They take turns to be sent. Any thread may call it.
 */
final class SpanBuffer {
    private static final int MAX_BATCH_SPANS = 512;

    private static final class Waiting {
        final ArrayDeque<Span> spans = new ArrayDeque<>();
        long sizeBytes;
    }

    /** In the order of their turns. None is empty. */
    private final Map<String, Waiting> byNamespace = new LinkedHashMap<>();

    private long freeBytes;
    private boolean closed;

    SpanBuffer(long limitBytes) {
        freeBytes = limitBytes;
    }

    /** Returns false if there is no room for it. */
    synchronized boolean add(Span span) {
        String namespace = span.source().namespace();
        Waiting known = byNamespace.get(namespace);
        if (closed || (known == null ? 0 : known.sizeBytes) + span.sizeBytes() > freeBytes) {
            return false;
        }
        Waiting waiting = known != null ? known : byNamespace.computeIfAbsent(namespace, unused -> new Waiting());
        waiting.spans.add(span);
        waiting.sizeBytes += span.sizeBytes();
        freeBytes -= span.sizeBytes();
        if (known == null || waiting.spans.size() == MAX_BATCH_SPANS) {
            notifyAll();
        }
        return true;
    }

    /** Waits for some spans of one namespace, and this long for more unless a batch is full. Empty once it is closed and drained. */
    synchronized List<Span> take(long lingerMillis) throws InterruptedException {
        while (byNamespace.isEmpty() && !closed) {
            wait();
        }
        if (byNamespace.size() == 1
                && byNamespace.values().iterator().next().spans.size() < MAX_BATCH_SPANS) {
            linger(lingerMillis);
        }
        if (byNamespace.isEmpty()) {
            return List.of();
        }
        String namespace = byNamespace.keySet().iterator().next();
        Waiting waiting = requireNonNull(byNamespace.remove(namespace));
        List<Span> batch = new ArrayList<>();
        while (batch.size() < MAX_BATCH_SPANS && !waiting.spans.isEmpty()) {
            Span span = waiting.spans.remove();
            waiting.sizeBytes -= span.sizeBytes();
            freeBytes += span.sizeBytes();
            batch.add(span);
        }
        if (!waiting.spans.isEmpty()) {
            byNamespace.put(namespace, waiting);
        }
        return batch;
    }

    @SuppressWarnings("WaitNotInLoop") // Waking early only sends a smaller batch.
    private void linger(long millis) throws InterruptedException {
        if (!closed) {
            wait(millis);
        }
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }
}
