package io.crossdock.api.kit;

import io.crossdock.api.AdapterHost;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the messages that an adapter does not deliver, and logs the first. Any thread may use it. */
public final class DropCounter {
    private static final Logger LOG = LoggerFactory.getLogger(DropCounter.class);

    private final String name;
    private final String cause;
    private final LongAdder count;
    private final AtomicBoolean logged = new AtomicBoolean();

    /** Create it when the adapter starts, so that an alert sees the count rise from zero. */
    public DropCounter(AdapterHost host, String name, String cause) {
        this.name = name;
        this.cause = cause;
        this.count = host.counter(name);
    }

    public void increment() {
        count.increment();
        if (!logged.get() && logged.compareAndSet(false, true)) {
            LOG.warn("A message was not delivered, since {}. This one and later ones are counted as {}", cause, name);
        }
    }
}
