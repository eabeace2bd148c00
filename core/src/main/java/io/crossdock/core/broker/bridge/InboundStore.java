package io.crossdock.core.broker.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Connector.Arrival;
import io.crossdock.api.Futures;
import io.crossdock.api.Job;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.core.broker.schema.Schemas;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Stores an inbound bridge's batches. The messages, their ids and the position at the source go in one transaction. A
 * message that can never be stored would block all behind it, so it becomes a dead letter. Owned by one loop.
 */
final class InboundStore {
    /** Starts the keys that belong to the link. The others in the bridge's stored state are those of {@link SeenIds}. */
    private static final String LINK_PREFIX = "link/";

    /** A message as it is stored is larger than its content by less than this. */
    private static final int ENVELOPE_BYTES = 1_024;

    private static final Address.Queue DEAD_LETTERS = new Address.Queue(QueueSettings.DEAD_LETTER_QUEUE.defaultValue());

    /** An arrival, with what {@link SeenIds#of} makes of it. */
    record Item(Arrival arrival, @Nullable String id) {}

    /** What became of the messages of one transaction. */
    private static final class Tally {
        final Set<String> ids = new LinkedHashSet<>();
        long messages;
        long repeats;
        long loops;
        long unmatched;
        String unmatchedTopic = "";
    }

    private final BridgeSpec spec;
    private final @Nullable TopicFilter subscription;
    private final Job.Context context;
    private final Session session;
    private final Map<String, String> remembered = new ConcurrentHashMap<>();
    private @Nullable SeenIds seen;

    InboundStore(BridgeSpec spec, @Nullable TopicFilter subscription, Job.Context context) {
        this.spec = spec;
        this.subscription = subscription;
        this.context = context;
        this.session = context.session();
    }

    Future<?> open() {
        return session.state().read(spec.name()).andThen(read -> {
            if (read.succeeded()) {
                seen = new SeenIds(spec.name(), read.result());
                read.result().forEach((key, value) -> {
                    if (key.startsWith(LINK_PREFIX)) {
                        remembered.put(key.substring(LINK_PREFIX.length()), new String(value, UTF_8));
                    }
                });
            }
        });
    }

    /** Removes what a deleted bridge has stored of its ids and its position. */
    static Future<Void> forget(Session system, String bridge) {
        return system.state().read(bridge).compose(stored -> {
            List<StateChange> changes = new ArrayList<>(List.of(StateChange.clear(bridge)));
            stored.forEach((key, value) -> {
                if (key.startsWith(LINK_PREFIX + Connector.LASTING_PREFIX)) {
                    changes.add(StateChange.put(bridge, key, value));
                }
            });
            return system.state().write(changes);
        });
    }

    /** Any thread may call it. */
    Map<String, String> remembered() {
        return Map.copyOf(remembered);
    }

    Future<?> remember(String key, String value) {
        return session.state().write(List.of(change(key, value)));
    }

    private StateChange change(String key, String value) {
        return StateChange.put(spec.name(), LINK_PREFIX + key, value.getBytes(UTF_8));
    }

    /** Stores all of the batch or none. A batch of one fails only for a reason that is not the message's fault. */
    Future<Void> store(List<Item> batch) {
        Tally tally = new Tally();
        Future<Void> stored = commit(batch, tally, transaction -> {
            transaction.onUnmatched(message -> unmatched(message, tally));
            batch.forEach(item -> publish(item, transaction, tally));
        });
        return batch.size() > 1 ? stored : stored.recover(failure -> refused(batch.get(0), Refusal.from(failure)));
    }

    private void publish(Item item, Transaction transaction, Tally tally) {
        Message message = item.arrival().message();
        String id = item.id();
        String fault = item.arrival().fault();
        if (id != null
                && (requireNonNull(seen).contains(id) || !tally.ids.add(id))
                && item.arrival().mayRepeat()) {
            tally.repeats++;
        } else if (fault != null) {
            throw Refusal.invalid(fault);
        } else if (spec.hasCrossed(message) && !spec.isQueue()) {
            // A message from a queue was moved rather than copied, so it is taken back even though it has looped.
            tally.loops++;
        } else {
            transaction.publish(spec.marked(message)
                    .address(spec.localAddress(message, subscription))
                    .build());
            tally.messages++;
        }
        message.forgetConversions();
    }

    /** A subscription's message is a copy, and may go unmatched. One from a queue or a log must not vanish. */
    private void unmatched(Message message, Tally tally) {
        tally.unmatchedTopic =
                "nothing here takes " + Text.quote(message.address().toString());
        if (subscription == null && !spec.dropUnmatched()) {
            throw Refusal.notFound(tally.unmatchedTopic + ", so the messages stay at the source");
        }
        tally.unmatched++;
    }

    private Future<Void> commit(List<Item> batch, Tally tally, java.util.function.Consumer<Transaction> fill) {
        SeenIds known = requireNonNull(seen);
        Transaction transaction = session.begin();
        try {
            fill.accept(transaction);
        } catch (RuntimeException e) {
            Refusal why = e instanceof Refusal refusal ? refusal : Refusal.invalid("it cannot be read: " + e);
            return transaction.rollback(null).transform(undone -> Future.failedFuture(why));
        }
        known.record(List.copyOf(tally.ids), transaction);
        Map<String, String> position = new HashMap<>();
        batch.forEach(item -> position.putAll(item.arrival().position()));
        position.forEach((key, value) -> transaction.change(change(key, value)));
        return transaction.commit().map(committed -> {
            known.committed(List.copyOf(tally.ids));
            count(tally);
            return null;
        });
    }

    private void count(Tally tally) {
        if (tally.messages > tally.unmatched) {
            context.count("messages", tally.messages - tally.unmatched);
        }
        if (tally.unmatched > 0) {
            context.skipped("unmatched", tally.unmatched, tally.unmatchedTopic);
        }
        if (tally.repeats > 0) {
            context.skipped("repeats", tally.repeats, "a message that was stored before came again, and was dropped");
        }
        if (tally.loops > 0) {
            context.skipped("loops", tally.loops, "a message that had left by this bridge came back, and was dropped");
        }
    }

    private Future<Void> refused(Item item, Refusal why) {
        return switch (why.reason()) {
            case INVALID, TOO_LARGE, UNSUPPORTED -> deadLetter(item, why.detail());
            case FULL ->
                neverFits(item.arrival().message())
                        .compose(never -> never
                                ? deadLetter(item, "it alone is over the queue's maxBytes")
                                : Future.failedFuture(why));
            default -> Future.failedFuture(why);
        };
    }

    private Future<Boolean> neverFits(Message message) {
        if (!spec.isQueue()) {
            return Future.succeededFuture(false);
        }
        return session.queues().describe(Address.parse(spec.local()).name()).map(queue -> {
            long maxBytes = queue.effective().get(QueueSettings.MAX_BYTES);
            return maxBytes > 0 && queue.messages() == 0 && (long) message.sizeBytes() + ENVELOPE_BYTES > maxBytes;
        });
    }

    private Future<Void> deadLetter(Item item, String why) {
        Message message = item.arrival().message();
        Limits limits = context.host().limits();
        return session.queues()
                .declare(QueueSpec.named(DEAD_LETTERS.name()))
                .compose(declared -> Futures.unless(
                        Reason.TOO_LARGE,
                        deadLetter(item, why, List.of(message)),
                        () -> deadLetter(item, why, MessageParts.of(message, limits))))
                .onSuccess(stored -> {
                    context.note(why);
                    context.count("deadLettered", 1);
                });
    }

    private Future<Void> deadLetter(Item item, String why, List<Message> parts) {
        Tally tally = new Tally();
        if (item.id() != null) {
            tally.ids.add(item.id());
        }
        String detail = "the bridge " + spec.name() + ": " + why;
        return commit(
                List.of(item),
                tally,
                transaction -> parts.forEach(part -> transaction.publish(
                        Schemas.deadLetter(part, detail, session.loop().nowMillis())
                                .address(DEAD_LETTERS)
                                .build())));
    }
}
