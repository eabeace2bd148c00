package io.crossdock.core.engine.journal;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Gathers what became of one message's writes, and confirms that once their batch has been applied. */
public final class WriteResult implements BatchAccumulator.Waiter {
    private final Confirmation confirmation;
    private @Nullable Refusal refusal;
    private @Nullable LongSupplier offset;
    private int partition;
    private boolean routed;
    private boolean duplicate;

    public WriteResult(Confirmation confirmation) {
        this.confirmation = confirmation;
    }

    public @Nullable Refusal refusal() {
        return refusal;
    }

    public void refused(Refusal why) {
        refusal = why;
    }

    public void routed(boolean asDuplicate) {
        routed = true;
        duplicate |= asDuplicate;
    }

    /** The offset is known only once the batch has been applied. */
    public void appended(int toPartition, LongSupplier atOffset) {
        partition = toPartition;
        offset = atOffset;
    }

    @Override
    public void done(@Nullable Refusal failure) {
        if (failure != null || refusal != null) {
            confirmation.confirmed(failure != null ? failure : requireNonNull(refusal));
        } else if (offset != null) {
            confirmation.confirmed(new Outcome.Accepted(true, duplicate, partition, offset.getAsLong()));
        } else {
            confirmation.confirmed(new Outcome.Accepted(routed, duplicate, -1, -1));
        }
    }
}
