package io.crossdock.api.kit;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.vertx.core.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An adapter's end of one consumer: it opens the source, counts credit, and pauses while the output is full. It belongs
 * to its session's loop, and grants nothing before it is open, while it drops credit, or once it has stopped.
 *
 * <p>For a prefetch limit, call {@link #fill}, and {@link #release} for each delivery that the client is done with. For
 * a client that grants credit itself, call {@link #allow}. For no limit, call {@link #stream}.
 */
public final class CreditWindow {
    private final Session session;
    private final Receiver receiver;
    private final BooleanSupplier outputFull;
    private @Nullable ConsumerSource source;
    private @Nullable Consumer consumer;
    private long credit;
    private long held;
    private int dropsInProgress;
    private boolean paused;
    private boolean stopped;
    private boolean closed;
    private boolean closeWhenReleased;

    /** It tests {@code outputFull}, such as {@code () -> !connection.isWritable()}, after each delivery. */
    public CreditWindow(Session session, Receiver receiver, BooleanSupplier outputFull) {
        this.session = session;
        this.receiver = receiver;
        this.outputFull = outputFull;
    }

    /** For a receiver that takes all that its credit allows. */
    public CreditWindow(Session session, Receiver receiver) {
        this(session, receiver, () -> false);
    }

    /** Call it once. Close the window even if this fails, since the source may have created a queue by then. */
    public Future<Void> open(ConsumerSource from) {
        source = from;
        return from.open(session, new Counting()).compose(opened -> {
            if (closed) {
                // The window was closed meanwhile, and its clean-up may have come too early.
                return opened.close(Settlement.RELEASE).transform(result -> from.cleanUp(session, false));
            }
            consumer = opened;
            return Futures.done();
        });
    }

    /** Raises the unused credit to this much. It never lowers it; {@link #revoke} does. */
    public void allow(long wanted) {
        if (wanted > credit && consumer != null && !stopped && dropsInProgress == 0) {
            long more = wanted - credit;
            // Counted first, since deliveries can arrive from within the grant.
            credit = wanted;
            consumer.grant(more);
        }
    }

    /** Raises the credit until it and the deliveries not yet released add up to the prefetch. */
    public void fill(long prefetch) {
        allow(prefetch - held);
    }

    /** As {@link #fill(long)}, but only if that grants at least {@code minBatch}, which saves calls to the queue. */
    public void fill(long prefetch, long minBatch) {
        if (prefetch - held - credit >= minBatch) {
            fill(prefetch);
        }
    }

    /** Restores the credit to this size once half of it is used. */
    public void stream(long size) {
        if (credit <= size / 2) {
            allow(size);
        }
    }

    /** Frees one delivery's place in the prefetch. It grants nothing, so that one fill can follow many releases. */
    public void release() {
        if (--held == 0 && closeWhenReleased) {
            close(Settlement.RELEASE);
        }
    }

    /** Whether every delivery has been released. */
    public boolean holdsNothing() {
        return held == 0;
    }

    /** Null unless it is open. */
    public @Nullable Consumer consumer() {
        return consumer;
    }

    /** The credit that is granted and not yet used. */
    public long credit() {
        return credit;
    }

    /** Uses the credit for what is available now, and drops the rest. */
    public Future<Void> drain() {
        return dropCredit(Consumer::drain);
    }

    /** Drops all credit. Deliveries that are on their way arrive before this completes. */
    public Future<Void> revoke() {
        return dropCredit(Consumer::revoke);
    }

    public boolean isDroppingCredit() {
        return dropsInProgress > 0;
    }

    private Future<Void> dropCredit(Function<Consumer, Future<Void>> drop) {
        if (consumer == null) {
            return Futures.done();
        }
        dropsInProgress++;
        return drop.apply(consumer).andThen(dropped -> {
            dropsInProgress--;
            credit = 0;
        });
    }

    /** Pauses or resumes the consumer. Call it when the output has room again, as from {@code writable()}. */
    public void updatePause() {
        if (consumer != null && !stopped && paused != outputFull.getAsBoolean()) {
            paused = !paused;
            consumer.pause(paused);
        }
    }

    /** Stops deliveries. Those already made stay unsettled. Call it before settling, so that none comes straight back. */
    public Future<Void> cancel() {
        stopped = true;
        return consumer == null ? Futures.done() : consumer.cancel();
    }

    /** Stops deliveries, and closes once the last one has been released. */
    public Future<Void> finish() {
        closeWhenReleased = held > 0;
        return closeWhenReleased ? cancel() : close(Settlement.RELEASE);
    }

    /** Stops deliveries and cleans up the source, but leaves the unsettled deliveries to a later {@link #close}. */
    public Future<Void> detach() {
        return cleanUpAfter(cancel(), false);
    }

    /** Stops deliveries, settles the unsettled ones as given, and cleans up the source. */
    public Future<Void> close(Settlement unsettled) {
        return close(unsettled, false);
    }

    /** As {@link #close(Settlement)}. Unsubscribing also deletes a durable subscription. */
    public Future<Void> close(Settlement unsettled, boolean unsubscribe) {
        Consumer open = consumer;
        consumer = null;
        stopped = true;
        closed = true;
        return cleanUpAfter(open == null ? Futures.done() : open.close(unsettled), unsubscribe);
    }

    private Future<Void> cleanUpAfter(Future<Void> ended, boolean unsubscribe) {
        ConsumerSource used = source;
        source = null;
        return used == null ? ended : ended.transform(result -> used.cleanUp(session, unsubscribe));
    }

    private final class Counting implements Receiver {
        @Override
        public void deliver(Delivery delivery, Message message) {
            credit--;
            held++;
            receiver.deliver(delivery, message);
            updatePause();
        }

        @Override
        public void ended(Refusal why) {
            stopped = true;
            // The broker has closed the consumer. Of merged queues it has closed only one, so the rest still need it.
            consumer = consumer instanceof MergedQueues ? consumer : null;
            receiver.ended(why);
        }

        @Override
        public void browsed() {
            receiver.browsed();
        }
    }
}
