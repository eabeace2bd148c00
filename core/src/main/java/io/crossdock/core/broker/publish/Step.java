package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.routing.Route;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One item in a {@link Publisher}'s order: a publish, a transaction's commit or a Kafka batch. Owned by the session's loop. */
public abstract class Step {
    final Publisher publisher;
    final Confirmation confirmation;
    final long weightBytes;

    /** Whether its weight counts against the session's memory, which it does once it could not be confirmed at once. */
    boolean weighed;

    boolean schemasChecked;
    boolean done;
    boolean isConfirmed;

    @Nullable
    Outcome outcome;

    private long fanOutBytes;

    protected Step(Publisher publisher, Confirmation confirmation, long sizeBytes) {
        this.publisher = publisher;
        this.confirmation = confirmation;
        this.weightBytes = sizeBytes + Publisher.OVERHEAD_BYTES;
    }

    protected abstract List<Message> messages();

    /** The log in which it needs room for a batch, or null if it stores only its messages. */
    protected @Nullable Address batchLog() {
        return null;
    }

    /** Whether it starts through {@link Publisher#commitInOrder}. */
    protected boolean isCommit() {
        return false;
    }

    /** The messages that count against its user's rate. */
    protected int count() {
        return messages().size();
    }

    /** Runs once the {@link Preconditions} are met. It must lead to {@link #finish}, or throw a refusal. */
    protected abstract void start();

    /** Counts the copies that storing a message takes. Later steps wait while those are many. */
    protected final void addFanOut(Message message, Route route) {
        long moreBytes = route.fanOutBytes(message.sizeBytes());
        fanOutBytes += moreBytes;
        publisher.addFanOut(moreBytes);
    }

    final void releaseFanOut() {
        publisher.addFanOut(-fanOutBytes);
        fanOutBytes = 0;
    }

    /** Merges the outcome of one part. The first refusal wins, and otherwise the acceptance that says most. */
    final void note(Outcome part) {
        if (outcome instanceof Outcome.Accepted known && part instanceof Outcome.Accepted next) {
            if (next.routed() && (!known.routed() || next.duplicate() || next.offset() >= 0)) {
                outcome = next;
            }
        } else if (!(outcome instanceof Refusal)) {
            outcome = part;
        }
    }

    protected final void finish(Outcome part) {
        note(part);
        done = true;
        publisher.confirmInOrder();
    }
}
