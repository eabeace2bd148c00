package io.crossdock.core.broker.bridge;

import io.crossdock.api.Connector;
import io.crossdock.api.Connector.Arrival;
import io.crossdock.api.Job;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Stores what another broker sends, and only then acknowledges it there. Whatever arrives during one commit forms the
 * next. While the target has no room, the link stays open and the unacknowledged messages hold the source back. Owned
 * by one loop.
 */
final class InboundBridge implements Job, Connector.InboundEvents {
    private static final int MAX_BATCH = 1_000;
    private static final int OVERHEAD_BYTES = 512;
    private static final int SHORT_HELD_BYTES = 64 << 10;

    private final BridgeSpec spec;
    private final Connector connector;
    private final Job.Context context;
    private final Loop loop;
    private final InboundStore store;
    private final Patience patience;
    private final ArrayDeque<InboundStore.Item> waiting = new ArrayDeque<>();
    /** One charge for each message that waits. */
    private final ArrayDeque<Memory.Charge> charges = new ArrayDeque<>();

    private Connector.@Nullable Link link;
    private Future<?> committing = Future.succeededFuture();
    private long waitingBytes;

    /** It falls to one after a refusal, to find the message at fault or use what room there is, and then doubles. */
    private int batchSize = MAX_BATCH;

    /** The gap at the source over which the bridge will halt, once all that came before it is stored. */
    private @Nullable String gap;

    private boolean paused;
    private boolean stopped;

    InboundBridge(BridgeSpec spec, Connector connector, Job.Context context) {
        this.spec = spec;
        this.connector = connector;
        this.context = context;
        this.loop = context.session().loop();
        this.store = new InboundStore(spec, connector.subscription(spec.target()), context);
        this.patience = new Patience(loop, this::pump, () -> context.blocked("this broker is slow to store messages"));
    }

    @Override
    public Future<?> start() {
        context.session().refuseWhenBlocked();
        return store.open().compose(opened -> {
            if (stopped) {
                return Future.succeededFuture();
            }
            link = connector.openInbound(context.host(), spec.target(), this);
            return link.opened().mapEmpty();
        });
    }

    @Override
    public void received(Arrival arrival) {
        InboundStore.Item item = new InboundStore.Item(arrival, SeenIds.of(arrival));
        // A link on this loop is paused before it passes on another message.
        if (loop.isCurrent()) {
            add(item);
        } else {
            loop.execute(() -> add(item));
        }
    }

    private void add(InboundStore.Item item) {
        if (!stopped) {
            waiting.add(item);
            charges.add(context.session().memory().holdOutput(item, weight(item)));
            weigh(weight(item));
            if (waiting.size() == 1) {
                loop.execute(this::pump);
            }
        }
    }

    private static long weight(InboundStore.Item item) {
        return (long) item.arrival().message().sizeBytes() + OVERHEAD_BYTES;
    }

    private void weigh(long sizeBytes) {
        waitingBytes += sizeBytes;
        boolean full =
                waitingBytes > (context.session().memory().isShort() ? SHORT_HELD_BYTES : Connector.MAX_HELD_BYTES);
        if (link != null && !stopped && full != paused) {
            paused = full;
            link.pause(full);
        }
    }

    private void pump() {
        if (stopped || !committing.isComplete() || patience.isResting()) {
            return;
        }
        if (waiting.isEmpty()) {
            if (gap != null) {
                context.halt(gap);
            }
            return;
        }
        List<InboundStore.Item> batch = new ArrayList<>();
        long sizeBytes = 0;
        for (InboundStore.Item item : waiting) {
            sizeBytes += weight(item);
            if (!batch.isEmpty() && (batch.size() == batchSize || sizeBytes > Connector.MAX_HELD_BYTES)) {
                break;
            }
            batch.add(item);
        }
        patience.awaitAnswer();
        committing = store.store(batch).transform(result -> {
            patience.answered(false);
            if (result.succeeded()) {
                stored(batch);
            } else if (!stopped) {
                refused(batch.size(), Refusal.from(result.cause()));
            }
            loop.execute(this::pump);
            return Future.succeededFuture();
        });
    }

    private void stored(List<InboundStore.Item> batch) {
        batchSize = Math.min(MAX_BATCH, batchSize * 2);
        patience.progressed();
        context.moving();
        for (int i = 0; i < batch.size() && !stopped; i++) {
            charges.remove().release();
            waiting.remove().arrival().stored().run();
        }
        weigh(-batch.stream().mapToLong(InboundBridge::weight).sum());
    }

    private void refused(int count, Refusal why) {
        batchSize = 1;
        if (why.reason() == Reason.UNAVAILABLE) {
            // The batch may have been stored, which only the stored ids can tell.
            loop.execute(() -> context.fail(why));
        } else if (count == 1) {
            context.blocked(why.detail());
            patience.rest();
        }
    }

    @Override
    public void failed(Throwable why) {
        loop.execute(() -> context.fail(why));
    }

    @Override
    public void heldUp(@Nullable String why) {
        loop.execute(() -> {
            if (why != null) {
                context.retrying(why);
            } else if (waiting.isEmpty()) {
                context.moving();
            }
        });
    }

    @Override
    public void warn(String figure, String what) {
        loop.execute(() -> {
            context.note(what);
            context.count(figure, 1);
        });
    }

    @Override
    public Map<String, String> remembered() {
        return store.remembered();
    }

    @Override
    public Future<?> remember(String key, String value) {
        return store.remember(key, value);
    }

    @Override
    public boolean gap(long position, String what) {
        boolean accepted = position == spec.skipGapAt();
        loop.execute(() -> {
            if (accepted) {
                context.skipped("gaps", 1, what + ", which skipGapAt accepts");
            } else {
                gap = what + ". To go on without them, define the bridge again with skipGapAt set to " + position;
                pump();
            }
        });
        return accepted;
    }

    /** The next attempt reads the stored ids, so a commit that is under way must end first. */
    @Override
    public Future<?> stop() {
        stopped = true;
        patience.close();
        return Future.join(committing, link == null ? Future.succeededFuture() : link.close());
    }
}
