package io.crossdock.core.engine.queue;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Futures;
import io.crossdock.api.Moved;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Overview;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.QueuePolicy;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.queue.consumer.AttachedConsumer;
import io.crossdock.core.engine.queue.consumer.Backlog;
import io.crossdock.core.engine.queue.consumer.Consumers;
import io.crossdock.core.engine.queue.consumer.Cursor;
import io.crossdock.core.engine.queue.consumer.KeyOrder;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.queue.store.Counts;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.PackedQueue;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.QueueState;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.retained.RetainedReplays;
import io.crossdock.core.engine.selector.Selector;
import io.crossdock.core.engine.trace.Spans;
import io.crossdock.core.engine.trace.Spot;
import io.crossdock.core.engine.trace.Watch;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Serves one queue on its shard's loop. It wires the parts together, and runs them once in each turn with a change. */
public final class QueueLeader {
    public final RetainedReplays replays = new RetainedReplays();

    final QueueHost host;
    final QueueHost.Neighbours neighbours;
    final QueueState state;
    final Watch watch;
    final Spans spans;
    final Backlog backlog;
    final Consumers consumers = new Consumers();
    final KeyOrder keys;
    final PageWalk pages;
    final Delays delays;
    final Leases leases;
    final DeadLetters deadLetters;
    final Expiry expiry;
    final Overflow overflow;
    final Dispatcher dispatcher;
    final Use use;
    final Intake intake;
    final Throughput throughput = new Throughput();
    Consumer<Boolean> onHoldingProducers = holds -> {};

    private final Runnable scheduledWork = this::workAsScheduled;
    /** What the queue had counted when this leader began. */
    private final Counts inherited;

    private long countsStored;
    private QueueDefinition definition;
    private final List<Long> takenAlong = new ArrayList<>(0);
    private int unanswered;
    private boolean workScheduled;
    private boolean open = true;

    QueueLeader(QueueHost host, QueueHost.Neighbours neighbours, QueueDefinition definition, QueueState state) {
        this.neighbours = neighbours;
        this.host = host;
        this.definition = definition;
        this.state = state;
        inherited = state.counts();
        watch = neighbours.watch();
        spans = watch.spans();
        backlog = new Backlog(state);
        keys = new KeyOrder(backlog);
        pages = new PageWalk(this);
        delays = new Delays(this);
        leases = new Leases(this);
        deadLetters = new DeadLetters(this);
        expiry = new Expiry(this);
        overflow = new Overflow(this);
        dispatcher = new Dispatcher(this);
        use = new Use(this);
        intake = new Intake(this);
        state.observer = intake;
        state.atMostOnce.stream()
                .filter(state::isLive)
                .forEach(id -> overflow.atMostOnce().added(id));
        state.atMostOnce.clear();
        redefine(definition);
        delays.recover();
        expiry.scheduleSweep();
    }

    void redefine(QueueDefinition next) {
        if (!next.name().equals(name())) {
            endConsumers(Refusal.gone("the queue " + Text.quote(name()) + " was set aside"));
            abandon(any -> true);
        }
        definition = next;
        backlog.setLifo(policy().lifo());
        consumers.setSingleActive(policy().singleActiveConsumer());
        use.touch();
        changed();
    }

    long id() {
        return definition.id();
    }

    String name() {
        return definition.name();
    }

    QueueDefinition definition() {
        return definition;
    }

    public QueuePolicy policy() {
        return definition.policy();
    }

    long steadyMillis() {
        return host.loop().steadyMillis();
    }

    long nowMillis() {
        return host.loop().nowMillis();
    }

    boolean isOpen() {
        return open;
    }

    /** Keeps this leader until a command has its answer. */
    public <T> Future<T> untilAnswered(Future<T> answer) {
        if (!answer.isComplete()) {
            unanswered++;
            answer.onComplete(done -> unanswered--);
        }
        return answer;
    }

    /** Whether a new leader could be made from the packed queue, and would go on just as this one. */
    boolean isAtRest() {
        if (!use.isAtRest() || unanswered > 0 || workScheduled || backlog.held.size() + backlog.delayed.size() > 0) {
            return false;
        }
        use.endIfIdle();
        return counts().equals(state.counts())
                && intake.isIdle()
                && overflow.isIdle()
                && replays.isEmpty()
                && PackedQueue.fits(state);
    }

    /** Whether anything has been counted since this leader began. */
    boolean hasCounts() {
        return ownCounts() > 0;
    }

    private long ownCounts() {
        return expiry.expired + overflow.dropped + deadLetters.sent;
    }

    private Counts counts() {
        return inherited.plus(expiry.expired, overflow.dropped, deadLetters.sent);
    }

    /** One record covers a turn, and nothing waits for its sync. */
    private void storeCounts() {
        if (ownCounts() != countsStored) {
            countsStored = ownCounts();
            append(new QueueChange.Counted(id(), counts()));
        }
    }

    boolean isWaiting(long id) {
        return open && state.isLive(id) && !backlog.held.contains(id);
    }

    void append(QueueChange change) {
        if (open) {
            host.accumulator().append(change);
        }
    }

    void remove(long id, Extent record) {
        if (state.isLive(id)) {
            backlog.hold(id, record);
            append(new QueueChange.Removed(id(), id, record));
        }
    }

    void discarded(Discards.Cause cause, long messages) {
        neighbours.discards().add(cause, messages);
    }

    void trace(TraceEvent.Step step, Entry entry, String detail) {
        if (watch.isOn()) {
            watch.tell(step, spot(entry), detail);
        }
    }

    Removal removalOf(Entry entry) {
        return new Removal(id(), entry.id(), entry.record());
    }

    Spot spot(Entry entry) {
        return Spot.inQueue(name(), entry.id());
    }

    void changed() {
        assert host.loop().isCurrent() : "a queue is used off its loop";
        if (!workScheduled) {
            workScheduled = true;
            host.loop().afterTurn(scheduledWork);
        }
    }

    private void workAsScheduled() {
        workScheduled = false;
        work();
    }

    /** While it changes shards it delivers nothing, and does not count as unused. */
    boolean isFrozen() {
        return host.layout().get().freezes(definition);
    }

    void work() {
        if (open && !isFrozen()) {
            throughput.advance(steadyMillis());
            dispatcher.dispatch();
            expiry.endGrace();
            overflow.enforce();
            leases.charge();
            storeCounts();
        }
    }

    public boolean has(long id) {
        return state.isLive(id);
    }

    public Future<Void> attach(long consumerId, ConsumerOptions options, Outlet outlet) {
        if (use.isBeingSetAside()) {
            throw Refusal.unavailable("the queue " + Text.quote(name()) + " is being set aside");
        }
        if (consumers.excludes(options)) {
            throw Refusal.conflict("the queue " + Text.quote(name()) + " has an exclusive consumer, or is in use");
        }
        Selector selector = Selector.parseStored(options.selector());
        Cursor cursor = backlog.openCursor(selector == null ? null : options.selector(), selector, false);
        consumers.add(new AttachedConsumer(consumerId, options, outlet, cursor));
        reconsiderParked(cursor);
        Future<Void> marked = use.begin();
        // With nothing to deliver, the consumer need not wait for the mark, and the dispatcher does.
        return state.messages() == 0 ? Futures.done() : marked;
    }

    public void resume(Standing standing, Outlet outlet) {
        ConsumerOptions gone =
                ConsumerOptions.DEFAULT.withLeaseMillis(standing.options().leaseMillis());
        attach(standing.consumerId(), standing.attached() ? standing.options() : gone, outlet);
        AttachedConsumer consumer = requireNonNull(consumers.get(standing.consumerId()));
        standing.held().forEach(held -> leases.resume(held, consumer));
        if (standing.attached()) {
            grant(consumer.id, standing.credit(), -standing.usedWindowBytes());
        } else {
            detach(consumer.id, Long.MAX_VALUE, null);
        }
    }

    /** Takes a consumer and its deliveries off a queue that is about to move, so that it can {@link #resume} wherever that ends up. */
    public Standing depart(long consumerId, ConsumerOptions options) {
        AttachedConsumer consumer = consumers.get(consumerId);
        Standing standing = new Standing(
                id(),
                consumerId,
                options,
                consumer != null,
                consumer == null ? 0 : consumer.credit,
                consumer == null ? 0 : Outlet.FIRST_WINDOW_BYTES - consumer.windowBytes,
                leases.takeAll(consumerId));
        standing.held().forEach(held -> takenAlong.add(held.entry().id()));
        detach(consumerId, Long.MAX_VALUE, null);
        return standing;
    }

    /** As {@link #depart}, for the timed leases that have outlived their consumers. */
    public List<Standing> departTimed() {
        List<Standing> timed = leases.takeTimed();
        timed.forEach(standing -> takenAlong.add(standing.held().get(0).entry().id()));
        return timed;
    }

    /** The messages that consumers may have seen, once all have departed. */
    public List<Long> delivered() {
        return Stream.concat(takenAlong.stream(), leases.ids().stream()).toList();
    }

    /** Whether a dead letter is on its way, and not held up. */
    public boolean isDeadLettering() {
        return deadLetters.isMoving();
    }

    /** The entries of those of the messages that are here. */
    public Future<List<Entry>> locate(long[] ids) {
        Set<Long> wanted = Arrays.stream(ids).boxed().collect(Collectors.toSet());
        Set<Long> numbers = wanted.stream().map(Ids::page).collect(Collectors.toSet());
        List<Entry> found = new ArrayList<>();
        return pages.visit(page -> numbers.contains(page.number), (page, entries) -> {
                    entries.stream()
                            .filter(entry -> wanted.contains(entry.id()))
                            .forEach(found::add);
                    return Future.succeededFuture(true);
                })
                .map(found);
    }

    void thaw() {
        takenAlong.clear();
        use.touch();
        changed();
    }

    void abandon(LongPredicate consumerIds) {
        List.copyOf(consumers.all()).stream()
                .filter(consumer -> consumerIds.test(consumer.id))
                .forEach(consumer -> detach(consumer.id, Long.MAX_VALUE, null));
        leases.abandon(consumerIds);
    }

    private void reconsiderParked(Cursor changed) {
        if (backlog.parked.size() > 0 && (changed.isSelective() || backlog.hasSelectiveCursor())) {
            keys.unparkAll();
        }
    }

    /** Gives the consumer a cursor of its own, which then passes over the message. */
    void hideFrom(AttachedConsumer consumer, long id) {
        Cursor shared = consumer.cursor;
        if (!shared.personal) {
            consumer.cursor = backlog.openCursor(shared.text, shared.selector, true);
            backlog.closeCursor(shared);
        }
        consumer.cursor.unwanted.add(id);
    }

    public void grant(long consumerId, long credit, long windowBytes) {
        AttachedConsumer consumer = consumers.get(consumerId);
        if (consumer != null) {
            consumer.credit = Math.min(consumer.credit + credit, Long.MAX_VALUE / 8);
            consumer.windowBytes += windowBytes;
            consumer.starved &= windowBytes <= 0;
            changed();
        }
    }

    public Future<Void> drain(long consumerId) {
        AttachedConsumer consumer = consumers.get(consumerId);
        if (consumer == null) {
            return Future.succeededFuture();
        }
        Promise<Void> drain = consumer.drain != null ? consumer.drain : Promise.promise();
        consumer.drain = drain;
        changed();
        return drain.future();
    }

    public void revoke(long consumerId) {
        AttachedConsumer consumer = consumers.get(consumerId);
        if (consumer != null) {
            consumer.dropCredit();
        }
    }

    /** With a null settlement, what the receiver has seen stays leased. */
    public void detach(long consumerId, long lastSeenToken, @Nullable Settlement unsettled) {
        AttachedConsumer consumer = consumers.get(consumerId);
        if (consumer != null) {
            consumer.dropCredit();
            consumers.remove(consumer);
            backlog.closeCursor(consumer.cursor);
            reconsiderParked(consumer.cursor);
        }
        leases.closeAll(consumerId, lastSeenToken, unsettled);
        use.touch();
        changed();
    }

    /** Returns false if the lease has ended. */
    public boolean settle(long id, long token, Settlement settlement) {
        return leases.settle(id, token, settlement);
    }

    /** Completes once the latest dead letter has moved, or is held up. That includes this turn's overflow. */
    public Future<Void> deadLettered() {
        Promise<Void> moved = Promise.promise();
        host.loop().afterTurn(() -> deadLetters.lastTried().onComplete(moved));
        return moved.future();
    }

    /** Takes a delivery into a transaction. Returns null if its lease has ended. */
    public @Nullable Removal enlist(long id, long token, boolean keepOnRollback) {
        return leases.enlist(id, token, keepOnRollback);
    }

    public void handBack(long id, long token, long consumerId) {
        leases.handBack(id, token, consumers.get(consumerId));
    }

    public Future<List<QueuedMessage>> browse(
            long afterId, int maxMessages, @Nullable String selector, int memoryBytes) {
        return new Browse(this, afterId, maxMessages, Selector.parseStored(selector), memoryBytes).run();
    }

    /** Completes once fewer messages and bytes than this are ready. A new waiter releases the previous one. */
    public Future<Void> awaitRoom(long messages, long sizeBytes) {
        return overflow.awaitRoom(messages, sizeBytes);
    }

    public Future<Long> purge() {
        LongPredicate present = state.presentNow();
        long[] purged = {0};
        return pages.visit(page -> present.test(page.firstId()), (page, entries) -> {
                    for (Entry entry : entries) {
                        if (present.test(entry.id()) && isWaiting(entry.id())) {
                            remove(entry.id(), entry.record());
                            purged[0]++;
                            discarded(Discards.Cause.DELETED, 1);
                        }
                    }
                    return host.accumulator().applied().map(true);
                })
                .compose(done -> host.accumulator().synced())
                .map(done -> purged[0]);
    }

    public Future<Moved> redrive(@Nullable Set<Long> ids, long maxMessages, Owner as) {
        return deadLetters.redrive(ids, maxMessages, as);
    }

    public Future<Long> remove(Set<Long> ids) {
        return new Picking(this, ids).remove();
    }

    public Future<Moved> move(Set<Long> ids, String target, Owner as) {
        return new Picking(this, ids).move(target, as);
    }

    public Future<Inspection> inspect() {
        return Inspection.of(this);
    }

    /** Only the node's one recorder may call it. Null once this leader has stopped. */
    public @Nullable Activity sample() {
        return open ? throughput.sample(depth()) : null;
    }

    public long namespace() {
        return neighbours.namespace();
    }

    Overview.Depth depth() {
        long delayed = backlog.delayed.size();
        int attached = consumers.all().size();
        return new Overview.Depth(name(), backlog.waitingMessages() - delayed, backlog.held.size(), delayed, attached);
    }

    public QueueStatus status() {
        return status(counts());
    }

    /** For a sum over the queues that have leaders, which must not jump whenever one of them wakes. */
    QueueStatus statusSinceWaking() {
        return status(Counts.NONE.plus(expiry.expired, overflow.dropped, deadLetters.sent));
    }

    private QueueStatus status(Counts counts) {
        throughput.advance(steadyMillis());
        long delayed = backlog.delayed.size();
        return new QueueStatus(
                definition.spec(),
                definition.effective(),
                backlog.waitingMessages() - delayed,
                backlog.held.size(),
                delayed,
                state.sizeBytes(),
                state.arrivals.oldestAgeMillis(state, nowMillis()),
                consumers.all().size(),
                counts.expired(),
                counts.dropped(),
                counts.deadLettered(),
                throughput.arrived,
                throughput.delivered,
                throughput.arrivalRate,
                throughput.deliveryRate);
    }

    void stop(Refusal why) {
        use.endIfIdle();
        open = false;
        state.observer = null;
        delays.stop();
        leases.stop();
        expiry.stop();
        deadLetters.releaseWaiters();
        use.stop();
        overflow.holdProducers(false);
        overflow.chargeDisk(0);
        overflow.releaseRoomWaiter();
        endConsumers(why);
    }

    private void endConsumers(Refusal why) {
        for (AttachedConsumer consumer : consumers.all()) {
            consumer.dropCredit();
            consumer.outlet.ended(why);
        }
    }
}
