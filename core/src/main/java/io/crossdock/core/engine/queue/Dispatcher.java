package io.crossdock.core.engine.queue;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Message;
import io.crossdock.api.Text;
import io.crossdock.core.engine.queue.consumer.AttachedConsumer;
import io.crossdock.core.engine.queue.consumer.Backlog;
import io.crossdock.core.engine.queue.consumer.Consumers;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.KeyOrder;
import io.crossdock.core.engine.queue.store.Columns;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.MessageStore;
import io.crossdock.core.engine.queue.store.Page;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Matches available messages with ready consumers. It stalls while something it needs is being read from disk. */
final class Dispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
    private static final int STEPS_PER_ROUND = 4_096;
    private static final int READ_AHEAD_BYTES = 1 << 20;
    private static final int MIN_READ_AHEAD = 64;
    private static final long READ_RETRY_MILLIS = 1_000;
    /** How long others wait for a consumer of higher priority to enlarge its window, and how often limits are rechecked. */
    private static final long PATIENCE_MILLIS = 250;

    private final QueueLeader queue;
    private final Backlog backlog;
    private final Consumers consumers;
    private final KeyOrder keys;
    private final MessageStore store;
    private final Predicate<AttachedConsumer> notStalled = this::isNotStalled;
    private long round;
    private long nowMillis;
    private long steadyMillis;
    private int stepsLeft;
    private boolean loading;
    private boolean retryScheduled;
    private @Nullable AttachedConsumer awaited;

    Dispatcher(QueueLeader queue) {
        this.queue = queue;
        this.backlog = queue.backlog;
        this.consumers = queue.consumers;
        this.keys = queue.keys;
        this.store = queue.host.store();
    }

    void dispatch() {
        if (queue.leases.isHandingOver() || !queue.use.allowsDeliveries()) {
            return;
        }
        round++;
        nowMillis = queue.nowMillis();
        steadyMillis = queue.steadyMillis();
        stepsLeft = STEPS_PER_ROUND;
        queue.leases.charge();
        QueueMemory memory = queue.host.memory();
        consumers.limitUnsettled(
                memory.maxUnsettled(queue.leases.size(), false), memory.maxUnsettled(queue.leases.size(), true));
        if (!queue.policy().paused() && consumers.pick(notStalled) != null) {
            for (KeyOrder.Group group : keys.withParked()) {
                serveParked(group);
            }
            serveBacklog();
        }
        if (stepsLeft <= 0) {
            queue.changed();
        } else {
            finishDrains();
        }
    }

    /** A consumer that gave back all it held gets that first. One that holds later messages has been overtaken already. */
    private boolean isNotStalled(AttachedConsumer consumer) {
        return consumer.cursor.stalledInRound != round && (consumer.returning == 0 || consumer.unsettled > 0);
    }

    private void serveBacklog() {
        AttachedConsumer consumer = null;
        for (; stepsLeft > 0 && !isAwaitingWindow(); stepsLeft--) {
            consumer = consumer != null && keepsTurn(consumer) ? consumer : consumers.pick(notStalled);
            if (consumer == null) {
                return;
            }
            long id = backlog.next(consumer.cursor);
            if (id == Ids.NONE || !offer(consumer, id)) {
                consumer.cursor.stalledInRound = round;
            }
        }
    }

    private boolean keepsTurn(AttachedConsumer consumer) {
        return consumer.options.mode() == ConsumerOptions.Mode.COMPETE_IN_RUNS
                && consumers.isReady(consumer)
                && isNotStalled(consumer);
    }

    /** Delivers the message or takes it out of the cursor's way. Returns false if it can do neither yet. */
    private boolean offer(AttachedConsumer consumer, long id) {
        Entry entry = entry(id);
        if (entry == null) {
            return false;
        }
        if (queue.expiry.isDue(entry, nowMillis)) {
            return queue.expiry.expire(entry);
        }
        if (queue.delays.isEarly(entry, nowMillis)) {
            return true;
        }
        KeyOrder.Group group = keys.find(entry.keyHash());
        boolean mustWait =
                group != null && (keys.firstParked(group) != Ids.NONE || (group.isHeld() && readyOwner(group) == null));
        if (mustWait && !consumer.cursor.isSelective()) {
            return park(entry);
        }
        if (!fits(entry, consumer)) {
            return true;
        }
        Message message = message(entry, consumer);
        if (message == null) {
            return false;
        }
        if (!consumer.cursor.wants(id, message, queue.state.failures(id))) {
            return true;
        }
        AttachedConsumer taker = group == null ? consumer : taker(group, entry, message, consumer);
        if (mustWait || taker == null || !fits(entry, taker)) {
            return park(entry);
        }
        deliver(taker, entry, message);
        return true;
    }

    /** A consumer whose window is too small for the message asks its node for memory, and is skipped until it has that. */
    private boolean fits(Entry entry, AttachedConsumer consumer) {
        if (entry.record().sizeBytes() <= consumer.windowBytes || entry.id() == consumer.loadedId) {
            return true;
        }
        consumer.starved = true;
        consumer.outlet.starved(entry.record().sizeBytes());
        if (consumer.unsettled == 0 && consumers.outranksSome(consumer)) {
            awaited = consumer;
            retrySoon();
        }
        queue.changed();
        return false;
    }

    private boolean isAwaitingWindow() {
        return awaited != null && awaited.attached && awaited.starved;
    }

    private void retrySoon() {
        if (!retryScheduled) {
            retryScheduled = true;
            queue.host.loop().schedule(PATIENCE_MILLIS, () -> {
                retryScheduled = false;
                awaited = null;
                queue.changed();
            });
        }
    }

    private boolean park(Entry entry) {
        if (backlog.parked.size() >= KeyOrder.MAX_PARKED) {
            return false;
        }
        keys.park(entry);
        return true;
    }

    private void serveParked(KeyOrder.Group group) {
        for (long id = keys.firstParked(group); id != Ids.NONE && stepsLeft > 0; id = keys.firstParked(group)) {
            if (backlog.held.contains(id) || backlog.delayed.contains(id) || !offerParked(group, id)) {
                return;
            }
            stepsLeft--;
        }
    }

    private boolean offerParked(KeyOrder.Group group, long id) {
        AttachedConsumer candidate = group.isHeld() ? readyOwner(group) : consumers.pick(any -> true);
        Entry entry = candidate == null ? null : entry(id);
        if (candidate == null || entry == null || queue.delays.isEarly(entry, nowMillis)) {
            return false;
        }
        if (queue.expiry.isDue(entry, nowMillis)) {
            return queue.expiry.expire(entry);
        }
        Message message = fits(entry, candidate) ? message(entry, candidate) : null;
        if (message == null) {
            return false;
        }
        int failures = queue.state.failures(id);
        AttachedConsumer taker =
                taker(group, entry, message, consumers.pick(any -> any.cursor.wants(id, message, failures)));
        if (taker != null) {
            boolean fits = fits(entry, taker);
            if (fits) {
                deliver(taker, entry, message);
            }
            return fits;
        }
        // A message that no consumer wants must not block its key.
        return consumers.all().stream().noneMatch(any -> any.cursor.wants(id, message, failures))
                && backlog.parked.remove(id);
    }

    private @Nullable AttachedConsumer readyOwner(KeyOrder.Group group) {
        return group.owner != null && consumers.isReady(group.owner) ? group.owner : null;
    }

    /** The key's consumer if it can take the message; otherwise the other one, if the key is free. */
    private @Nullable AttachedConsumer taker(
            KeyOrder.Group group, Entry entry, Message message, @Nullable AttachedConsumer other) {
        AttachedConsumer owner = readyOwner(group);
        if (owner != null && owner.cursor.wants(entry.id(), message, queue.state.failures(entry.id()))) {
            return owner;
        }
        // A key that is only kept does not hold back a message that its consumer would never take.
        return group.inFlight == 0 && (owner != null || !group.isHeld()) ? other : null;
    }

    private void deliver(AttachedConsumer consumer, Entry entry, Message message) {
        consumer.credit--;
        consumer.loadedId = Ids.NONE;
        consumer.windowBytes -= entry.record().sizeBytes();
        consumers.served(consumer);
        queue.throughput.delivered++;
        store.used(entry.record());
        if (queue.watch.isOn()) {
            queue.watch.notice(queue.spot(entry), message);
        }
        keys.delivering(entry, message.endsKey());
        Handover handover = queue.leases.open(entry, consumer, steadyMillis);
        if (queue.spans.isOn()) {
            queue.leases.setTrace(
                    entry.id(), queue.spans.waited(queue.name(), queue.id(), entry.id(), handover.token(), message));
        }
        consumer.outlet.deliver(handover, message);
    }

    private void finishDrains() {
        for (AttachedConsumer consumer : consumers.all()) {
            if (consumer.drain != null
                    && (consumer.credit == 0
                            || (!loading && !consumer.starved && !isAwaitingWindow() && !queue.leases.isReturning()))) {
                consumer.dropCredit();
            }
            if (consumer.credit > 0 && consumers.holdsTooMany(consumer)) {
                // Room may come from another queue, which does not wake this one.
                retrySoon();
            }
        }
    }

    /** Null while its page is being loaded. */
    @Nullable
    Entry entry(long id) {
        Page page = requireNonNull(queue.state.pageOf(id));
        if (page.columns != null) {
            return page.columns.get(id);
        }
        if (!loading) {
            await(store.columns(page)
                    .recover(failure -> page.isEmpty() ? Future.succeededFuture() : Future.failedFuture(failure)));
        }
        return null;
    }

    /** Null while the message is being read from disk, together with those that follow it in its page. */
    private @Nullable Message message(Entry entry, AttachedConsumer consumer) {
        Message cached = store.cached(entry.record());
        if (cached == null && !loading) {
            consumer.loadedId = entry.id();
            List<Entry> entries = readAhead(entry, consumer);
            await(store.read(entries.stream().map(Entry::record).toList()).onSuccess(loaded -> keep(entries, loaded)));
        }
        return cached;
    }

    /** The wanted entry comes last, so that caching the others cannot push it out. */
    private List<Entry> readAhead(Entry first, AttachedConsumer consumer) {
        Page page = requireNonNull(queue.state.pageOf(first.id()));
        Columns columns = requireNonNull(page.columns);
        boolean parked = backlog.parked.contains(first.id());
        long wanted = consumer.cursor.isSelective() ? Ids.PAGE_SLOTS : Math.max(MIN_READ_AHEAD, 4 * consumer.credit);
        List<Entry> entries = new ArrayList<>();
        long sizeBytes = first.record().sizeBytes();
        for (long rank = backlog.rank(first.id()) + 1; Ids.slot(rank) != 0 && entries.size() < wanted; rank++) {
            long id = backlog.rank(rank);
            if (parked ? backlog.parked.contains(id) : backlog.nextInPage(page, id, consumer.cursor) == id) {
                Entry entry = columns.get(id);
                sizeBytes += entry.record().sizeBytes();
                if (sizeBytes > Math.min(READ_AHEAD_BYTES, 2 * consumer.windowBytes)) {
                    break;
                }
                if (store.cached(entry.record()) == null) {
                    entries.add(entry);
                }
            }
        }
        entries.add(first);
        return entries;
    }

    private void keep(List<Entry> entries, List<MessageStore.Loaded> loaded) {
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            Message message = loaded.get(i).message();
            if (!queue.isWaiting(entry.id())) {
                continue;
            }
            if (message != null) {
                store.cache(entry.record(), message);
            } else {
                var problem = loaded.get(i).problem();
                LOG.error("Passing over a message of {}: {}", Text.quote(queue.name()), problem);
                store.reportDamage();
                backlog.hold(entry.id(), entry.record());
            }
        }
    }

    private void await(Future<?> load) {
        loading = true;
        load.onSuccess(done -> resume()).onFailure(failure -> {
            LOG.warn("Cannot read from {}: {}", Text.quote(queue.name()), failure.toString());
            queue.host.loop().schedule(READ_RETRY_MILLIS, this::resume);
        });
    }

    /** Dispatches at once, before another queue's read can push these messages out of the cache. */
    private void resume() {
        loading = false;
        queue.work();
    }
}
