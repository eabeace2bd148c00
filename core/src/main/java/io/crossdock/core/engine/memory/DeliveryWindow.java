package io.crossdock.core.engine.memory;

import io.crossdock.api.Loop;
import java.util.ArrayDeque;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that a queue may send one consumer without asking. Owned by the consumer's loop.
 *
 * <p>The <b>base</b> lasts as long as the consumer. It is a fixed part of what the pool of windows has left, so it is large
 * while consumers are few, and the sum is bounded however many come. A busy consumer with a small base, or one whose next
 * message is larger than its window, takes a <b>loan</b> from its client's share of the output, and repays it when idle.
 */
public final class DeliveryWindow {
    private static final long USUAL_BYTES = 2 << 20;
    private static final int PARTS = 16;
    private static final long IDLE_MILLIS = 200;

    private final Loop loop;
    private final Pool windows;
    private final OutputShare share;
    private final LongConsumer grant;
    private final long firstBytes;
    private final ArrayDeque<OutputShare.Reservation> loans = new ArrayDeque<>(0);
    private long baseBytes;
    private long loanBytes;
    /** What has arrived, and has not been given back to the queue. */
    private long takenBytes;
    /** The size of the message at which the queue has stopped, or zero. */
    private long wantedBytes;

    private Loop.@Nullable Timer idleCheck;
    private boolean used;
    private boolean waiting;
    private boolean paused;
    private boolean closed;

    /** The queue starts with {@code firstBytes}, and {@code grant} changes its figure, by a negative size too. */
    public DeliveryWindow(MemoryBudget budget, ClientMemory account, long firstBytes, LongConsumer grant) {
        this.loop = account.loop;
        this.windows = budget.windows;
        this.share = account.output();
        this.grant = grant;
        this.firstBytes = firstBytes;
        baseBytes = firstBytes;
    }

    public void open() {
        long moreBytes = Math.min(USUAL_BYTES - firstBytes, windows.freeBytes() / PARTS);
        if (!closed && moreBytes >= firstBytes) {
            windows.add(moreBytes);
            baseBytes += moreBytes;
            grant.accept(moreBytes);
        }
    }

    /** Call it once the receiver has the message, and has charged what it keeps of it. */
    public void delivered(long sizeBytes) {
        takenBytes += sizeBytes;
        used = true;
        if (loanBytes > 0 && (paused || loanBytes > USUAL_BYTES || share.isShort())) {
            long repaidBytes = Math.min(takenBytes, loanBytes);
            takenBytes -= repaidBytes;
            repay(repaidBytes);
        }
        refill();
    }

    public void starved(long sizeBytes) {
        wantedBytes = Math.max(wantedBytes, sizeBytes);
        refill();
    }

    public void pause(boolean value) {
        paused = value;
        refill();
    }

    private void refill() {
        if (paused || waiting || closed || (wantedBytes == 0 && takenBytes < (baseBytes + loanBytes) / 8)) {
            return;
        }
        if (wantedBytes > baseBytes + loanBytes) {
            repayAll();
            await(wantedBytes - baseBytes);
        } else if (share.hasRoom()) {
            giveBack(wantedBytes == 0 ? 0 : grow());
        } else {
            repayAll();
            await(Math.max(0, wantedBytes - baseBytes));
        }
    }

    /** Doubles a small window that has run out, while memory is plentiful. */
    private long grow() {
        long moreBytes = Math.min(baseBytes + loanBytes, USUAL_BYTES - baseBytes - loanBytes);
        OutputShare.Reservation loan = moreBytes <= 0 || share.isShort() ? null : share.tryReserve(moreBytes);
        return loan == null ? 0 : borrow(loan);
    }

    private void await(long sizeBytes) {
        waiting = true;
        share.reserve(sizeBytes).onSuccess(loan -> {
            waiting = false;
            if (closed || paused) {
                loan.release();
            } else {
                long stillWantedBytes = wantedBytes > baseBytes + loan.sizeBytes() ? wantedBytes : 0;
                giveBack(borrow(loan));
                starved(stillWantedBytes);
            }
        });
    }

    private long borrow(OutputShare.Reservation loan) {
        if (loan.sizeBytes() == 0) {
            loan.release();
            return 0;
        }
        loans.add(loan);
        loanBytes += loan.sizeBytes();
        used = true;
        if (idleCheck == null) {
            idleCheck = loop.schedule(IDLE_MILLIS, this::checkIdle);
        }
        return loan.sizeBytes();
    }

    /** If there is nothing to give back, a grant is already on its way, and that wakes a starved queue. */
    private void giveBack(long borrowedBytes) {
        long sizeBytes = takenBytes + borrowedBytes;
        takenBytes = 0;
        wantedBytes = 0;
        if (sizeBytes > 0) {
            grant.accept(sizeBytes);
        }
    }

    private void checkIdle() {
        idleCheck = null;
        if (!used) {
            repayAll();
        } else if (loanBytes > 0) {
            idleCheck = loop.schedule(IDLE_MILLIS, this::checkIdle);
        }
        used = false;
    }

    private void repayAll() {
        if (loanBytes > 0) {
            grant.accept(-loanBytes);
            repay(loanBytes);
        }
    }

    private void repay(long sizeBytes) {
        loanBytes -= sizeBytes;
        for (long leftBytes = sizeBytes; leftBytes > 0; ) {
            OutputShare.Reservation loan = loans.element();
            long partBytes = Math.min(leftBytes, loan.sizeBytes());
            leftBytes -= partBytes;
            loan.shrinkTo(loan.sizeBytes() - partBytes);
            if (loan.sizeBytes() == 0) {
                loans.remove();
            }
        }
    }

    public void close() {
        if (!closed) {
            closed = true;
            repay(loanBytes);
            windows.add(firstBytes - baseBytes);
        }
    }
}
