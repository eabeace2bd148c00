package io.crossdock.api.kit;

import io.crossdock.api.Connector;
import io.crossdock.api.Message;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A bridge's link through a client library that blocks. One thread of its own connects, repeats {@link #turn}, and
 * disconnects, so the library is never used from two.
 */
public abstract class BlockingLink implements Connector.Link {
    /** How long a turn may wait for work, and so how soon a close is noticed. */
    protected static final long TURN_MILLIS = 100;

    /** Roughly what a protocol adds to each message. */
    private static final int OVERHEAD_BYTES = 256;

    /** Work that blocks. */
    protected interface Call {
        void run() throws Exception;
    }

    /** A message to send, and what to complete once the other broker has it. */
    protected record Outgoing(Message message, String remote, Promise<Void> confirmed) {}

    protected final Connector.Target target;
    protected final Connector.Events events;
    private final BlockingQueue<Outgoing> outgoing = new LinkedBlockingQueue<>();
    private final Promise<Void> opened = Promise.promise();
    private final Promise<Void> closed = Promise.promise();
    private volatile boolean closing;
    private @Nullable Thread interruptible;

    protected BlockingLink(Connector.Target target, Connector.Events events) {
        this.target = target;
        this.events = events;
    }

    protected abstract void connect() throws Exception;

    /** Sends or receives some messages. */
    protected abstract void turn() throws Exception;

    /** Runs also if {@link #connect} failed. */
    protected abstract void disconnect() throws Exception;

    /** What waits to be sent, in order: one message, or as many as fit the size. It is empty if nothing comes within a turn. */
    protected final List<Outgoing> takeOutgoing(long maxBytes) throws InterruptedException {
        List<Outgoing> batch = new ArrayList<>();
        long sizeBytes = 0;
        Outgoing next = outgoing.poll(TURN_MILLIS, TimeUnit.MILLISECONDS);
        while (next != null) {
            batch.add(next);
            sizeBytes += next.message().sizeBytes() + OVERHEAD_BYTES;
            Outgoing following = outgoing.peek();
            next = following != null && sizeBytes + following.message().sizeBytes() + OVERHEAD_BYTES <= maxBytes
                    ? outgoing.poll()
                    : null;
        }
        return batch;
    }

    /** Runs a call that a full or silent broker can hold for ever. Closing the link interrupts it. */
    protected final void interruptibly(Call call) throws Exception {
        synchronized (this) {
            if (closing) {
                throw new InterruptedException();
            }
            interruptible = Thread.currentThread();
        }
        try {
            call.run();
        } finally {
            synchronized (this) {
                interruptible = null;
                // A leftover interrupt would abort the disconnect.
                Thread.interrupted();
            }
        }
    }

    /** Waits until this many received messages are stored. Returns false if the link is closed first. */
    protected final boolean acquire(Semaphore stored, int count) throws InterruptedException {
        while (!stored.tryAcquire(count, TURN_MILLIS, TimeUnit.MILLISECONDS)) {
            if (closing) {
                return false;
            }
        }
        return true;
    }

    protected final boolean isClosing() {
        return closing;
    }

    public final Connector.Link start() {
        Thread thread = new Thread(this::run, "bridge-" + target.id());
        thread.setDaemon(true);
        thread.start();
        return this;
    }

    private void run() {
        try {
            connect();
            opened.complete();
            while (!closing) {
                turn();
            }
        } catch (Throwable e) {
            // Even after an error such as a full heap, the bridge must not be left to show that it is running.
            opened.tryFail(e);
            events.failed(e);
        } finally {
            try {
                disconnect();
                closed.complete();
            } catch (Exception | LinkageError e) {
                closed.fail(e);
            }
        }
    }

    @Override
    public final Future<?> opened() {
        return opened.future();
    }

    @Override
    public final Future<?> send(Message message, String remote) {
        Promise<Void> confirmed = Promise.promise();
        outgoing.add(new Outgoing(message, remote, confirmed));
        return confirmed.future();
    }

    @Override
    public final synchronized Future<?> close() {
        closing = true;
        if (interruptible != null) {
            interruptible.interrupt();
        }
        return closed.future();
    }
}
