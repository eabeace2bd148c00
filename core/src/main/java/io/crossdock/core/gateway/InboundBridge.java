package io.crossdock.core.gateway;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Digests;
import io.crossdock.api.Job;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Transaction;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Stores what another broker sends, and only then lets it forget. Whatever arrives during one commit forms the next, in
 * which the messages and their ids are stored together. Owned by one loop.
 */
final class InboundBridge implements Job, Connector.Events {
    private static final long MAX_BATCH_BYTES = 4 << 20;
    private static final int MAX_BATCH = 1_000;

    /** Past this the source is not keeping to the window, and the link is dropped. */
    private static final long MAX_WAITING_BYTES = Runtime.getRuntime().maxMemory() / 4;

    private static final int OVERHEAD_BYTES = 256;

    private record Arrival(Message message, @Nullable String id, Runnable stored) {}

    private final BridgeSpec spec;
    private final Connector connector;
    private final Job.Context context;
    private final Session session;
    private final ArrayDeque<Arrival> waiting = new ArrayDeque<>();
    private @Nullable SeenIds seen;
    private Connector.@Nullable Link link;
    private Future<?> committing = Future.succeededFuture();
    private long waitingBytes;

    /** After a batch was refused, this many go one by one, to find the message at fault. */
    private int singly;

    private boolean stopped;

    InboundBridge(BridgeSpec spec, Connector connector, Job.Context context) {
        this.spec = spec;
        this.connector = connector;
        this.context = context;
        this.session = context.session();
    }

    @Override
    public Future<?> start() {
        return session.state().read(spec.name()).compose(stored -> {
            if (stopped) {
                return Future.succeededFuture();
            }
            seen = new SeenIds(spec.name(), stored);
            link = connector.open(context.host(), spec.target(), this);
            return link.opened().mapEmpty();
        });
    }

    @Override
    public void received(Message message, @Nullable String sourceId, Runnable stored) {
        // Applications reuse ids, so a repeat must also have the same body.
        String id = sourceId == null ? null : Digests.fingerprint(sourceId, bodyOf(message));
        session.loop().execute(() -> {
            if (stopped) {
                return;
            }
            waiting.add(new Arrival(message, id, stored));
            waitingBytes += message.sizeBytes() + OVERHEAD_BYTES;
            if (waitingBytes > MAX_WAITING_BYTES
                    && waiting.size() > spec.target().window()) {
                context.fail(new Refusal(Reason.BUSY, "the other broker sends faster than this one stores"));
            } else if (waiting.size() == 1) {
                session.loop().execute(this::pump);
            }
        });
    }

    private static byte @Nullable [] bodyOf(Message message) {
        try {
            return message.content().body();
        } catch (Refusal unreadable) {
            return null;
        }
    }

    private void pump() {
        if (stopped || waiting.isEmpty() || !committing.isComplete()) {
            return;
        }
        List<Arrival> batch = new ArrayList<>();
        long sizeBytes = 0;
        for (Arrival arrival : waiting) {
            sizeBytes += arrival.message().sizeBytes();
            if (!batch.isEmpty() && (singly > 0 || sizeBytes > MAX_BATCH_BYTES || batch.size() == MAX_BATCH)) {
                break;
            }
            batch.add(arrival);
        }
        committing = store(batch, null).recover(failure -> refused(batch, Refusal.from(failure)));
        committing.onFailure(context::fail).onSuccess(done -> session.loop().execute(this::pump));
    }

    /** A message that can never be stored would block all behind it, so it becomes a dead letter. */
    private Future<Void> refused(List<Arrival> batch, Refusal why) {
        if (stopped || (why.reason() != Reason.INVALID && why.reason() != Reason.TOO_LARGE)) {
            return Future.failedFuture(why);
        }
        if (batch.size() > 1) {
            singly = batch.size();
            return Future.succeededFuture();
        }
        context.note(why.detail());
        return store(batch, why);
    }

    private Future<Void> store(List<Arrival> batch, @Nullable Refusal deadBecause) {
        SeenIds known = requireNonNull(seen);
        Transaction transaction = session.begin();
        Set<String> ids = new LinkedHashSet<>();
        Map<String, Long> figures = new HashMap<>();
        try {
            for (Arrival arrival : batch) {
                String id = arrival.id();
                boolean repeat = id != null && (known.contains(id) || !ids.add(id));
                figures.merge(repeat ? "repeats" : publish(arrival.message(), deadBecause, transaction), 1L, Long::sum);
            }
        } catch (Refusal refusal) {
            return transaction.rollback(null).transform(undone -> Future.failedFuture(refusal));
        }
        known.record(List.copyOf(ids), transaction);
        return transaction
                .commit()
                .onSuccess(committed -> {
                    known.committed(List.copyOf(ids));
                    figures.forEach(context::count);
                    singly = Math.max(0, singly - 1);
                    for (Arrival arrival : batch) {
                        waitingBytes -= waiting.remove().message().sizeBytes() + OVERHEAD_BYTES;
                        if (!stopped) {
                            arrival.stored().run();
                        }
                    }
                })
                .mapEmpty();
    }

    /** Returns the figure that the message counts under. */
    private String publish(Message message, @Nullable Refusal deadBecause, Transaction transaction) {
        if (deadBecause != null) {
            transaction.publish(Schemas.deadLetter(
                            message,
                            "the bridge " + spec.name() + ": " + deadBecause.detail(),
                            session.loop().nowMillis())
                    .address(new Address.Queue(QueueSettings.DEAD_LETTER_QUEUE.defaultValue()))
                    .build());
            return "deadLettered";
        }
        // A queue's message has moved rather than been copied, so it is taken back.
        if (spec.hasCrossed(message) && !spec.local().startsWith("queue://")) {
            return "loops";
        }
        transaction.publish(
                spec.marked(message).address(spec.localAddress(message)).build());
        return "messages";
    }

    @Override
    public void failed(Throwable why) {
        session.loop().execute(() -> context.fail(why));
    }

    /** The next attempt reads the stored ids, so a commit that is under way must end first. */
    @Override
    public Future<?> stop() {
        stopped = true;
        return Future.join(committing, link == null ? Future.succeededFuture() : link.close());
    }
}
