package io.crossdock.api;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * A bridge's link through a client library that blocks. One thread of its own connects, repeats {@link #turn}, and
 * disconnects, so the library is never used from two.
 */
public abstract class BlockingLink implements Connector.Link {
    /** How long a turn may wait for work, and so how soon a close is noticed. */
    protected static final long TURN_MILLIS = 100;

    /** A message to send, and what to complete once the other broker has it. */
    protected record Outgoing(Message message, String remote, Promise<Void> confirmed) {}

    protected final Connector.Target target;
    protected final Connector.Events events;
    private final BlockingQueue<Outgoing> outgoing = new LinkedBlockingQueue<>();
    private final Promise<Void> opened = Promise.promise();
    private final Promise<Void> closed = Promise.promise();
    private volatile boolean closing;

    protected BlockingLink(Connector.Target target, Connector.Events events) {
        this.target = target;
        this.events = events;
    }

    protected abstract void connect() throws Exception;

    /** Sends or receives some messages. */
    protected abstract void turn() throws Exception;

    /** Runs also if {@link #connect} failed. */
    protected abstract void disconnect() throws Exception;

    /** What waits to be sent, in order. It is empty if nothing comes within a turn. */
    protected final List<Outgoing> takeOutgoing() throws InterruptedException {
        List<Outgoing> batch = new ArrayList<>();
        Outgoing first = outgoing.poll(TURN_MILLIS, TimeUnit.MILLISECONDS);
        if (first != null) {
            batch.add(first);
            outgoing.drainTo(batch);
        }
        return batch;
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
        } catch (Exception | LinkageError e) {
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
    public final Future<?> close() {
        closing = true;
        return closed.future();
    }
}
