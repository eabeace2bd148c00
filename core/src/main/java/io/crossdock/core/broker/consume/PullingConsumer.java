package io.crossdock.core.broker.consume;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;

/**
 * A consumer that removes no message. It reads one page at a time within its credit, and pushes what the page holds.
 */
public abstract class PullingConsumer implements Consumer, ClientSession.Resource {
    private static final int MAX_PAGE = 1_024;

    /** There is nothing to settle. */
    public record Seen(long sequence, int partition, int failures) implements Delivery {
        @Override
        public boolean redelivered() {
            return failures > 0;
        }

        @Override
        public String receipt() {
            return "";
        }

        @Override
        public void settle(Settlement settlement) {}

        @Override
        public Future<Void> settleAndConfirm(Settlement settlement) {
            return Future.succeededFuture();
        }
    }

    public final ClientSession session;
    protected final Receiver receiver;
    private final List<Promise<Void>> drains = new ArrayList<>();
    private long credit;
    private boolean pulling;
    private boolean paused;
    private boolean closed;

    public PullingConsumer(ClientSession session, Receiver receiver) {
        this.session = session;
        this.receiver = receiver;
    }

    /** Whether a pull may find something. */
    protected abstract boolean hasMore();

    /** Reads once, and hands what it finds to {@link #push} for as long as that takes it. */
    protected abstract Future<Void> pull(int maxMessages);

    /** Brings {@link #hasMore} up to date, for a drain. */
    protected Future<Void> refresh() {
        return Future.succeededFuture();
    }

    protected final boolean isClosed() {
        return closed;
    }

    protected final boolean push(Seen delivery, Message message) {
        if (closed || credit == 0) {
            return false;
        }
        credit--;
        session.traffic.delivered++;
        receiver.deliver(delivery, message);
        return true;
    }

    protected final void pump() {
        if (pulling || closed) {
            return;
        }
        if (credit > 0 && hasMore()) {
            if (!paused) {
                pulling = true;
                Calls.attempt(() -> pull((int) Math.min(credit, MAX_PAGE)))
                        .onFailure(this::end)
                        .onSuccess(done -> {
                            pulling = false;
                            pump();
                        });
            }
        } else if (!drains.isEmpty()) {
            revoke();
        }
    }

    protected final void end(Throwable why) {
        if (!closed) {
            cancel();
            receiver.ended(Refusal.from(why));
        }
    }

    @Override
    public void grant(long more) {
        credit = Math.min(credit + Math.min(more, Long.MAX_VALUE / 8), Long.MAX_VALUE / 8);
        pump();
    }

    @Override
    public Future<Void> drain() {
        return refresh().otherwiseEmpty().compose(fresh -> {
            Promise<Void> drained = Promise.promise();
            drains.add(drained);
            pump();
            return closed ? revoke() : drained.future();
        });
    }

    @Override
    public Future<Void> revoke() {
        credit = 0;
        List<Promise<Void>> waiting = List.copyOf(drains);
        drains.clear();
        waiting.forEach(Promise::complete);
        return Future.succeededFuture();
    }

    @Override
    public void pause(boolean value) {
        paused = value;
        pump();
    }

    @Override
    public Future<Void> cancel() {
        closed = true;
        session.forget(this);
        return revoke();
    }

    @Override
    public Future<Void> close(Settlement unsettled) {
        return cancel();
    }

    @Override
    public Future<Void> release() {
        return cancel();
    }
}
