package io.crossdock.core.engine.queue;

import io.crossdock.api.Address;
import io.crossdock.api.DeadLetterHistory;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Moved;
import io.crossdock.api.Outcome;
import io.crossdock.api.Property;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.Page;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.trace.Spans;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves messages to the dead-letter queue or exchange, and back. A message leaves only in the transaction that stores its copy. */
final class DeadLetters {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);
    private static final String REASON = "deadLetterReason";
    private static final String SOURCE_QUEUE = "deadLetterQueue";
    private static final String OVERFLOWED = "deadLetterOverflowed";
    private static final int MAX_MOVING = 256;
    private static final long MAX_MOVING_BYTES = 4 << 20;
    private static final int MAX_DETAIL_CHARS = 1_000;
    private static final long RETRY_MILLIS = 1_000;

    private record Letter(Entry entry, String reason, List<Property> facts, Promise<Void> tried) {}

    private enum Fate {
        MOVED,
        UNROUTED,
        /** The message expired and was not sent as durable, so it is dropped. */
        TRANSIENT,
        CIRCLED
    }

    private final QueueLeader queue;
    private final ArrayDeque<Letter> waiting = new ArrayDeque<>(0);
    private Future<Void> lastTried = Future.succeededFuture();
    private int moving;
    private long movingBytes;
    private boolean failing;

    /** A letter that creates its target goes alone, since later ones would find the queue and overtake it. */
    private boolean creatingTarget;

    long sent;

    DeadLetters(QueueLeader queue) {
        this.queue = queue;
    }

    boolean isOwnTarget() {
        return !goesToExchange() && queue.policy().deadLetterQueue().equals(queue.name());
    }

    private boolean goesToExchange() {
        return !queue.policy().deadLetterExchange().isEmpty();
    }

    boolean isMoving() {
        return !failing && moving + waiting.size() > 0;
    }

    boolean isFailing() {
        return failing;
    }

    /** Completes once the latest letter has moved, or is held up. */
    Future<Void> lastTried() {
        return failing ? Future.succeededFuture() : lastTried;
    }

    /** Answers those who wait for dead letters that cannot move now. */
    void releaseWaiters() {
        waiting.forEach(letter -> letter.tried().tryComplete());
    }

    /** Sweeps wait while this holds, and are woken by {@link QueueLeader#changed}. */
    boolean isBusy() {
        return waiting.size() >= Ids.PAGE_SLOTS;
    }

    /** Whether many dead letters are waiting, and their target keeps refusing them. */
    boolean isStuck() {
        return failing && isBusy();
    }

    void send(Entry entry, String reason, String detail) {
        if (!hasTarget()) {
            queue.overflow.drop(entry, reason);
        } else {
            enqueue(entry, reason, detail);
        }
    }

    /** Whether the queue has a dead-letter queue or exchange other than itself. */
    boolean hasTarget() {
        return (goesToExchange() || !queue.policy().deadLetterQueue().isEmpty()) && !isOwnTarget();
    }

    /** Dead-letters a refused message that has just been added. It is held until its record has been applied in full. */
    void sendRefused(Entry entry) {
        queue.backlog.hold(entry.id(), entry.record());
        queue.host.loop().execute(() -> {
            if (queue.isOpen() && queue.state.isLive(entry.id())) {
                queue.backlog.release(entry.id(), entry.record());
                send(entry, Overflow.REASON, "");
            }
        });
    }

    /** Dead-letters a message that must not be dropped. Returns false if only this queue can keep it. */
    boolean keep(Entry entry, String detail) {
        boolean hasTarget = goesToExchange() || !targetQueue().equals(queue.name());
        if (hasTarget) {
            enqueue(entry, "rejected", detail);
        }
        return hasTarget;
    }

    /** A queue without a dead-letter queue uses the default one for the messages that must be kept. */
    private String targetQueue() {
        String named = queue.policy().deadLetterQueue();
        return named.isEmpty() ? QueueSettings.DEAD_LETTER_QUEUE.defaultValue() : named;
    }

    private void enqueue(Entry entry, String reason, String detail) {
        queue.backlog.hold(entry.id(), entry.record());
        Promise<Void> tried = Promise.promise();
        lastTried = tried.future();
        List<Property> facts = List.of(
                new Property(REASON, reason),
                new Property("deadLetterDetail", detail.substring(0, Math.min(detail.length(), MAX_DETAIL_CHARS))),
                new Property(SOURCE_QUEUE, queue.name()),
                new Property("deadLetterTime", queue.nowMillis()));
        waiting.add(new Letter(entry, reason, facts, tried));
        pump();
    }

    private void pump() {
        while (!waiting.isEmpty()
                && !creatingTarget
                && moving < MAX_MOVING
                && movingBytes < MAX_MOVING_BYTES
                && queue.isOpen()) {
            Letter letter = waiting.remove();
            creatingTarget = !goesToExchange() && !queue.neighbours.hasQueue(targetQueue());
            moving++;
            movingBytes += letter.entry().record().sizeBytes();
            attempt(letter);
        }
    }

    private void attempt(Letter letter) {
        Entry entry = letter.entry();
        withMessage(entry, message -> sendOn(letter, message)).onComplete(result -> {
            letter.tried().tryComplete();
            if (result.failed() && queue.isOpen() && queue.state.isLive(entry.id())) {
                retryLater(letter, result.cause());
                return;
            }
            failing = false;
            if (result.succeeded()) {
                conclude(letter, result.result());
            }
            moving--;
            creatingTarget &= moving > 0;
            movingBytes -= entry.record().sizeBytes();
            pump();
            queue.changed();
        });
    }

    private Future<Fate> sendOn(Letter letter, Message message) {
        if (letter.reason().equals(Expiry.REASON) && !queue.policy().deadLetterExpired() && !message.durable()) {
            return Future.succeededFuture(Fate.TRANSIENT);
        }
        List<?> overflowed = letter.reason().equals(Overflow.REASON) ? overflowedFrom(message) : List.of();
        if (overflowed.contains(queue.name())) {
            return Future.succeededFuture(Fate.CIRCLED);
        }
        List<Property> facts = new ArrayList<>(letter.facts());
        if (!overflowed.isEmpty()) {
            facts.add(new Property(OVERFLOWED, overflowed));
        }
        Address target = goesToExchange() ? target(message.sentTo()) : new Address.Queue(targetQueue());
        Future<Fate> sent = inSpan(
                message,
                target,
                letter.reason(),
                traced -> goesToExchange()
                        ? forward(letter, traced, facts).map(routed -> routed ? Fate.MOVED : Fate.UNROUTED)
                        : move(
                                        letter.entry(),
                                        DeadLetterHistory.afresh(traced, facts),
                                        targetQueue(),
                                        queue.definition().owner())
                                .map(Fate.MOVED));
        boolean waited =
                letter.reason().equals(Expiry.REASON) || letter.reason().equals(Overflow.REASON);
        return waited && queue.spans.isOn()
                ? sent.onSuccess(fate ->
                        queue.spans.waitedInVain(queue.name(), letter.entry().id(), message))
                : sent;
    }

    /** The reason is null for an operator's move. */
    private <T> Future<T> inSpan(
            Message message, Address target, @Nullable String reason, Function<Message, Future<T>> move) {
        Spans.Open span = queue.spans.isOn() ? queue.spans.moving(message, queue.name(), target, reason) : null;
        return span == null
                ? move.apply(message)
                : move.apply(span.message()).onSuccess(moved -> span.end(Outcome.Accepted.ROUTED));
    }

    private Future<Void> moveForOperator(Entry entry, Message message, String target, Owner as) {
        return inSpan(message, new Address.Queue(target), null, traced -> move(entry, traced, target, as));
    }

    /**
     * The queues from which a message has overflowed on its way here. Without this, full queues could pass it round for
     * ever.
     */
    private static List<?> overflowedFrom(Message message) {
        if (!Overflow.REASON.equals(fact(message, REASON))) {
            return List.of();
        }
        List<Object> queues =
                new ArrayList<>(fact(message, OVERFLOWED) instanceof List<?> earlier ? earlier : List.of());
        queues.add(Values.text(fact(message, SOURCE_QUEUE)));
        return queues;
    }

    private static @Nullable Object fact(Message message, String name) {
        return message.annotations().stream()
                .filter(fact -> fact.name().equals(name))
                .findFirst()
                .map(Property::value)
                .orElse(null);
    }

    private void conclude(Letter letter, Fate fate) {
        if (fate == Fate.CIRCLED) {
            queue.overflow.drop(letter.entry(), "overflow, in a circle of full queues");
            return;
        }
        if (fate == Fate.TRANSIENT) {
            queue.expiry.discard(letter.entry());
            return;
        }
        if (fate == Fate.MOVED) {
            sent++;
        } else {
            queue.overflow.countDrop(letter.reason() + ", and its dead-letter exchange routed it nowhere");
        }
        if (queue.watch.isOn()) {
            trace(letter, fate == Fate.MOVED);
        }
    }

    private void trace(Letter letter, boolean routed) {
        String detail = letter.facts().get(1).text();
        String why = letter.reason() + (detail.isEmpty() ? "" : " (" + detail + ")");
        String target = goesToExchange()
                ? "the exchange " + queue.policy().deadLetterExchange()
                : new Address.Queue(targetQueue()).toString();
        queue.trace(
                routed ? TraceEvent.Step.DEAD_LETTERED : TraceEvent.Step.DROPPED,
                letter.entry(),
                why + (routed ? ", to " + target : ", and " + target + " routed it nowhere"));
    }

    private Future<Boolean> forward(Letter letter, Message message, List<Property> facts) {
        facts.add(DeadLetterHistory.after(message, queue.name(), letter.reason(), queue.nowMillis()));
        Message readdressed = DeadLetterHistory.afresh(message, facts).toBuilder()
                .address(target(message.sentTo()))
                .via(null)
                .build();
        Removal removal = queue.removalOf(letter.entry());
        return queue.neighbours.forward(
                queue.host.loop(), queue.definition(), removal, queue.host.epoch(), readdressed);
    }

    private Address target(Address sentTo) {
        String exchange = queue.policy().deadLetterExchange();
        String key = queue.policy().deadLetterKey();
        if (key != null) {
            return new Address.Exchange(exchange, key);
        }
        if (sentTo instanceof Address.Exchange first) {
            return new Address.Exchange(exchange, first.key(), first.otherKeys());
        }
        return new Address.Exchange(
                exchange, sentTo instanceof Topic ? Address.Exchange.respell(sentTo.name()) : sentTo.name());
    }

    private void retryLater(Letter letter, Throwable cause) {
        if (!failing) {
            LOG.warn(
                    "Cannot dead-letter from {}, and will keep trying: {}",
                    Text.quote(queue.name()),
                    cause.getMessage());
        }
        failing = true;
        releaseWaiters();
        queue.changed();
        queue.host.loop().schedule(RETRY_MILLIS, () -> attempt(letter));
    }

    /** Null ids stand for every message. A letter that its queue refuses stays, and does not keep the others from theirs. */
    Future<Moved> redrive(@Nullable Set<Long> ids, long maxMessages, Owner as) {
        LongPredicate present = queue.state.presentNow();
        Set<Long> pages = ids == null ? null : ids.stream().map(Ids::page).collect(Collectors.toSet());
        long[] moved = {0};
        List<Refusal> refused = new ArrayList<>(1);
        Predicate<Page> wanted = page -> present.test(page.firstId()) && (pages == null || pages.contains(page.number));
        Future<Void> visited = queue.pages.visit(wanted, (page, entries) -> {
            Iterator<Entry> left = entries.stream()
                    .filter(entry -> ids == null || ids.contains(entry.id()))
                    .iterator();
            Future<Void> pageDone = Calls.repeat(() -> {
                List<Future<Boolean>> moves = new ArrayList<>();
                long sizeBytes = 0;
                while (left.hasNext() && moved[0] + moves.size() < maxMessages && sizeBytes < MAX_MOVING_BYTES) {
                    Entry entry = left.next();
                    if (present.test(entry.id()) && queue.isWaiting(entry.id())) {
                        sizeBytes += entry.record().sizeBytes();
                        moves.add(moveBack(entry, as)
                                .andThen(back -> moved[0] += back.succeeded() && back.result() ? 1 : 0)
                                .otherwise(failure -> keepFirst(refused, Refusal.from(failure))));
                    }
                }
                return Calls.all(moves).map(!moves.isEmpty());
            });
            return pageDone.map(done -> moved[0] < maxMessages);
        });
        return visited.transform(all -> Future.succeededFuture(new Moved(
                moved[0],
                all.failed()
                        ? Refusal.from(all.cause())
                        : refused.stream().findFirst().orElse(null))));
    }

    /** Throws it if the storage has stopped, since every later move would wait for the same answer. */
    private static boolean keepFirst(List<Refusal> refused, Refusal refusal) {
        if (refusal.reason() == Reason.UNAVAILABLE) {
            throw refusal;
        }
        return refused.isEmpty() && refused.add(refusal);
    }

    /** A message that was sent here by name has no queue to go back to, and stays. So does one whose subscription has ended. */
    private Future<Boolean> moveBack(Entry entry, Owner as) {
        return whileHeld(
                entry,
                message -> fact(message, SOURCE_QUEUE) instanceof String source
                        ? Futures.unless(
                                Reason.NOT_FOUND,
                                moveForOperator(entry, DeadLetterHistory.afresh(message, List.of()), source, as)
                                        .map(true),
                                () -> Future.succeededFuture(false))
                        : Future.succeededFuture(false));
    }

    /** Moves a message for an operator, and clears its dead-letter history. */
    Future<Void> moveTo(Entry entry, String target, Owner as) {
        return whileHeld(entry, message -> moveForOperator(entry, DeadLetterHistory.cleared(message), target, as));
    }

    private <T> Future<T> whileHeld(Entry entry, Function<Message, Future<T>> work) {
        queue.backlog.hold(entry.id(), entry.record());
        return withMessage(entry, work).andThen(result -> {
            queue.backlog.release(entry.id(), entry.record());
            queue.changed();
        });
    }

    private <T> Future<T> withMessage(Entry entry, Function<Message, Future<T>> work) {
        // The message is held beside its copy in the transaction.
        return queue.host
                .memory()
                .withRoom(2L * entry.record().sizeBytes(), () -> read(entry).compose(work));
    }

    private Future<Message> read(Entry entry) {
        return queue.host.store().read(List.of(entry.record())).map(loaded -> {
            Message message = loaded.get(0).message();
            if (message == null) {
                throw Refusal.unavailable(loaded.get(0).problem());
            }
            return message;
        });
    }

    private Future<Void> move(Entry entry, Message message, String target, Owner as) {
        Removal removal = queue.removalOf(entry);
        return queue.neighbours.move(
                queue.host.loop(), queue.definition(), removal, queue.host.epoch(), message, target, as);
    }
}
