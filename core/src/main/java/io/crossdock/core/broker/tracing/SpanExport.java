package io.crossdock.core.broker.tracing;

import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.TracingSettings;
import io.crossdock.core.engine.trace.Span;
import io.crossdock.core.engine.trace.SpanSink;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends a node's spans to the collector, one request at a time, on a thread of its own. No message ever waits for it: what does not
 * fit the buffer, and what the collector does not take, is dropped and counted.
 */
public final class SpanExport implements SpanSink, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SpanExport.class);
    private static final long MAX_USUAL_BUFFER_BYTES = 32 << 20;
    private static final long LINGER_MILLIS = 200;
    private static final long FLUSH_MILLIS = 2_000;

    private final Collector collector;
    private final SpanBuffer buffer;
    private final long limitBytes;
    private final LongAdder exported;
    private final LongAdder dropped;
    private final LongAdder unopened;
    private final Thread sender = daemon(this::sendAll, "crossdock-spans");
    private final ExecutorService opener =
            Executors.newSingleThreadExecutor(work -> daemon(work, "crossdock-span-batches"));
    private final AtomicLong openingBytes = new AtomicLong();

    private SpanExport(Collector collector, long limitBytes, Map<String, LongAdder> counters) {
        this.collector = collector;
        this.limitBytes = limitBytes;
        buffer = new SpanBuffer(limitBytes);
        exported = counters.computeIfAbsent("tracing.spans.exported", name -> new LongAdder());
        dropped = counters.computeIfAbsent("tracing.spans.dropped", name -> new LongAdder());
        unopened = counters.computeIfAbsent("tracing.batches.skipped", name -> new LongAdder());
    }

    /** Null if no endpoint is set. */
    public static @Nullable SpanExport start(Settings settings, Map<String, LongAdder> counters) {
        if (TracingSettings.endpoint(settings) == null) {
            return null;
        }
        Collector collector = ServiceLoader.load(CollectorProvider.class)
                .findFirst()
                .orElseThrow(() -> Refusal.invalid("tracing.endpoint: crossdock-otlp is not on the class path"))
                .open(settings);
        long givenBytes = settings.get(TracingSettings.BUFFER);
        long usualBytes =
                Math.min(MAX_USUAL_BUFFER_BYTES, BrokerSettings.heap(settings).sizeBytes() / 64);
        SpanExport export = new SpanExport(collector, givenBytes > 0 ? givenBytes : usualBytes, counters);
        export.sender.start();
        return export;
    }

    private static Thread daemon(Runnable work, String name) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        return thread;
    }

    @Override
    public long newSpanId() {
        long id = ThreadLocalRandom.current().nextLong();
        return id == 0 ? 1 : id;
    }

    @Override
    public void add(Span span) {
        if (!buffer.add(span)) {
            dropped.increment();
        }
    }

    @Override
    public void later(int sizeBytes, Runnable work) {
        if (openingBytes.addAndGet(sizeBytes) > limitBytes) {
            openingBytes.addAndGet(-sizeBytes);
            unopened.increment();
            return;
        }
        try {
            opener.execute(() -> {
                try {
                    work.run();
                } catch (Refusal tooLarge) {
                    unopened.increment();
                } finally {
                    openingBytes.addAndGet(-sizeBytes);
                }
            });
        } catch (RejectedExecutionException stopping) {
            unopened.increment();
        }
    }

    private void sendAll() {
        boolean failing = false;
        try {
            for (List<Span> batch = buffer.take(LINGER_MILLIS); !batch.isEmpty(); batch = buffer.take(LINGER_MILLIS)) {
                failing = !send(batch, failing);
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    /** The log has only the start and the end of an outage. */
    private boolean send(List<Span> batch, boolean failing) throws InterruptedException {
        try {
            collector.send(batch);
            exported.add(batch.size());
            if (failing) {
                LOG.info("The collector takes spans again");
            }
            return true;
        } catch (IOException | RuntimeException e) {
            dropped.add(batch.size());
            if (!failing) {
                LOG.warn(
                        "Dropping spans until the collector at tracing.endpoint takes them: {}",
                        Text.printable(String.valueOf(e.getMessage())));
            }
            return false;
        }
    }

    /** Sends what waits, but holds up the broker's stop only briefly. */
    @Override
    public void close() {
        opener.shutdownNow();
        buffer.close();
        try {
            sender.join(FLUSH_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        sender.interrupt();
        collector.close();
    }
}
