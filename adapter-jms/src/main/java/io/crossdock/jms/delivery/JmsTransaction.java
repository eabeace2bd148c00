package io.crossdock.jms.delivery;

import io.crossdock.api.Lock;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Transaction;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A local transaction or an XA branch. After a rollback the client redelivers from its own memory, so what the
 * transaction acknowledged stays with its consumers.
 */
public final class JmsTransaction {
    private final Transaction work;
    private final boolean replayed;
    private final List<Dispatched> acknowledged = new ArrayList<>();
    private @Nullable Lock lock;
    private @Nullable String doomed;
    private Runnable onCommit = () -> {};
    private boolean empty = true;
    private boolean open = true;

    /** A replayed transaction is a branch that was prepared before its socket broke; its work is not done again. */
    public JmsTransaction(Session broker, boolean replayed) {
        this.replayed = replayed;
        work = broker.begin();
        work.keepDeliveriesOnFailure();
    }

    public boolean isReplayed() {
        return replayed;
    }

    boolean isOpen() {
        return open;
    }

    public boolean isReadOnly() {
        return empty && doomed == null;
    }

    public void holdWhileOpen(Lock name) {
        lock = name;
    }

    /** From now on it can only roll back. */
    public void doom(String why) {
        doomed = doomed == null ? why : doomed;
    }

    public void publish(Supplier<List<Message>> copies) {
        if (replayed) {
            return;
        }
        int taken = 0;
        try {
            for (Message message : copies.get()) {
                work.publish(message);
                empty = false;
                taken++;
            }
        } catch (Refusal refusal) {
            if (taken > 0) {
                doom("only part of a composite destination took a message: " + refusal.detail());
            }
            throw refusal;
        }
    }

    public void change(StateChange change, Runnable afterCommit) {
        if (!replayed) {
            work.change(change);
            empty = false;
            onCommit = afterCommit;
        }
    }

    void accept(Dispatched dispatched) {
        work.settle(dispatched.delivery, Settlement.ACCEPT);
        dispatched.transaction = this;
        acknowledged.add(dispatched);
        empty = false;
    }

    public Future<?> commit() {
        return end(work::commit).onSuccess(committed -> resolved(true));
    }

    public Future<?> prepare(String branch, @Nullable StateChange mark) {
        if (mark != null) {
            work.change(mark);
        }
        return end(() -> work.prepare(branch));
    }

    private Future<?> end(Supplier<Future<?>> ending) {
        if (doomed != null) {
            rollBack();
            return Future.failedFuture(Refusal.invalid(doomed));
        }
        close();
        return ending.get().onFailure(refused -> resolved(false));
    }

    public void rollBack() {
        close();
        work.rollback(null);
        resolved(false);
    }

    private void close() {
        open = false;
        if (lock != null) {
            lock.release();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    public void resolved(boolean committed) {
        for (Dispatched dispatched : acknowledged) {
            if (committed) {
                dispatched.forget();
            } else if (dispatched.transaction == this) {
                dispatched.transaction = null;
            }
        }
        acknowledged.clear();
        if (committed) {
            onCommit.run();
        }
    }
}
