package io.crossdock.core.engine.queue;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Quantities;
import io.crossdock.api.Settlement;
import io.crossdock.api.TraceContext;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.engine.catalog.QueuePolicy;
import io.crossdock.core.engine.loop.Alarm;
import io.crossdock.core.engine.queue.consumer.AttachedConsumer;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.Removal;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A queue's unsettled deliveries, each a lease on one message, and what each kind of settlement does to them. */
final class Leases {
    private static final long MIN_TIMEOUT_STEP_MILLIS = 50;

    /** How long a message that a consumer cannot take is delayed, when it is already in the dead-letter queue. */
    private static final long UNDELIVERABLE_PAUSE_MILLIS = 60_000;

    private static final class Lease {
        final Entry entry;
        final long token;

        /** Null once the delivery is in a transaction. */
        @Nullable
        AttachedConsumer consumer;

        /** The consumer that gets the delivery back if its transaction rolls back. */
        @Nullable
        AttachedConsumer keeper;

        /** The consumer that it was given to, or zero once only a prepared transaction can end it. */
        long holderId;

        final @Nullable AttachedConsumer givenTo;

        long deadlineMillis = Long.MAX_VALUE;
        long sinceMillis;

        /** Where its span goes, if the message is in a trace. */
        @Nullable
        TraceContext trace;

        Lease(Entry entry, long token, @Nullable AttachedConsumer consumer) {
            this.holderId = consumer == null ? 0 : consumer.id;
            this.entry = entry;
            this.token = token;
            this.consumer = consumer;
            this.givenTo = consumer;
        }
    }

    private final QueueLeader queue;
    private final Map<Long, Lease> byId = new HashMap<>();
    private final Alarm timeouts;
    private long lastToken;
    private int returning;
    private int returningFromGone;
    private int charged;

    Leases(QueueLeader queue) {
        this.queue = queue;
        this.timeouts = new Alarm(queue.host.loop(), this::failOverdue);
        // Starting from the time keeps a receipt from before a restart from naming a new lease.
        this.lastToken = queue.nowMillis() << 16;
    }

    int size() {
        return byId.size();
    }

    /** Charges the memory budget, once for all the leases that began or ended in a turn of the loop. */
    void charge() {
        if (byId.size() != charged) {
            queue.host.memory().addDeliveries((long) byId.size() - charged);
            charged = byId.size();
        }
    }

    /** Whether a message is on its way back. */
    boolean isReturning() {
        return returning > 0;
    }

    /** Whether a consumer has left, and what it held is on its way back. Dispatch waits, so that the next begins there. */
    boolean isHandingOver() {
        return returningFromGone > 0;
    }

    Handover open(Entry entry, AttachedConsumer consumer, long steadyMillis) {
        long token = ++lastToken;
        begin(entry, token, consumer, steadyMillis);
        return new Handover(entry, token, queue.state.failures(entry.id()), queue.use.wasPossiblySeen(entry.id()));
    }

    void setTrace(long id, @Nullable TraceContext trace) {
        requireNonNull(byId.get(id)).trace = trace;
    }

    /** Continues a lease of the previous leader, unless the message has gone or another consumer has it. */
    void resume(Standing.Held held, AttachedConsumer consumer) {
        lastToken = Math.max(lastToken, held.token());
        if (queue.isWaiting(held.entry().id())) {
            begin(held.entry(), held.token(), consumer, queue.steadyMillis());
            if (held.enlisted()) {
                enlist(held.entry().id(), held.token(), held.kept());
            }
        }
    }

    private void begin(Entry entry, long token, AttachedConsumer consumer, long nowMillis) {
        long id = entry.id();
        Lease lease = new Lease(entry, token, consumer);
        lease.sinceMillis = nowMillis;
        long ownMillis = consumer.options.leaseMillis();
        long timeoutMillis = ownMillis > 0 ? ownMillis : queue.policy().ackTimeoutMillis();
        if (timeoutMillis > 0) {
            lease.deadlineMillis = nowMillis + timeoutMillis;
            timeouts.ringBy(lease.deadlineMillis);
        }
        byId.put(id, lease);
        consumer.unsettled++;
        queue.backlog.hold(id, entry.record());
        queue.keys.delivered(entry, consumer);
    }

    Set<Long> ids() {
        return byId.keySet();
    }

    /** Ends a consumer's leases as if they had never begun, and returns them newest first. */
    List<Standing.Held> takeAll(long consumerId) {
        return leasesWhere(lease -> lease.holderId == consumerId).stream()
                .map(this::take)
                .toList();
    }

    /** The same for the leases with a duration of their own, each with the time that it has left. */
    List<Standing> takeTimed() {
        return leasesWhere(lease -> lease.consumer != null && lease.consumer.options.leaseMillis() > 0).stream()
                .map(lease -> new Standing(
                        queue.id(),
                        lease.holderId,
                        ConsumerOptions.DEFAULT.withLeaseMillis(
                                Math.max(1, lease.deadlineMillis - queue.steadyMillis())),
                        false,
                        0,
                        0,
                        List.of(take(lease))))
                .toList();
    }

    private List<Lease> leasesWhere(Predicate<Lease> wanted) {
        return byId.values().stream()
                .filter(wanted)
                .sorted(Comparator.comparingLong((Lease lease) -> lease.token).reversed())
                .toList();
    }

    private Standing.Held take(Lease lease) {
        // Its consumer still has it.
        lease.trace = null;
        end(lease, Settlement.RELEASE);
        return new Standing.Held(lease.entry, lease.token, lease.consumer == null, lease.keeper != null);
    }

    /** Adds each lease to what its consumer holds. */
    void survey(Map<Long, Inspection.Holding> byConsumer) {
        long nowMillis = queue.steadyMillis();
        for (Lease lease : byId.values()) {
            byConsumer
                    .computeIfAbsent(lease.holderId, unused -> new Inspection.Holding(null))
                    .add(
                            queue.id(),
                            lease.entry,
                            lease.sinceMillis == 0 ? 0 : nowMillis - lease.sinceMillis,
                            queue.state.failures(lease.entry.id()),
                            lease.consumer == null);
        }
    }

    /** Returns false if the lease has ended. */
    boolean settle(long id, long token, Settlement settlement) {
        Lease lease = byId.get(id);
        if (lease == null || lease.token != token) {
            return false;
        }
        end(lease, settlement);
        return true;
    }

    /** Moves a lease from its consumer to a transaction, and stops its timeout. Returns null if the lease has ended. */
    @Nullable
    Removal enlist(long id, long token, boolean keepOnRollback) {
        Lease lease = byId.get(id);
        if (lease == null || lease.token != token) {
            return null;
        }
        if (keepOnRollback && lease.consumer != null) {
            lease.keeper = lease.consumer;
        }
        lease.consumer = null;
        lease.deadlineMillis = Long.MAX_VALUE;
        return queue.removalOf(lease.entry);
    }

    /** Undoes {@link #enlist}. If the consumer has gone meanwhile, the delivery has failed. */
    void handBack(long id, long token, @Nullable AttachedConsumer consumer) {
        Lease lease = byId.get(id);
        if (lease != null && lease.token == token) {
            lease.consumer = consumer;
            if (consumer == null) {
                end(lease, Settlement.FAIL);
            }
        }
    }

    /** Holds a message for a prepared transaction, whatever becomes of its consumer. */
    void prepare(Removal removal) {
        Lease lease = byId.get(removal.id());
        if (lease != null) {
            lease.holderId = 0;
        } else if (queue.state.isLive(removal.id())) {
            byId.put(removal.id(), new Lease(new Entry(removal.id(), removal.record(), 0, 0, 0), ++lastToken, null));
            queue.backlog.hold(removal.id(), removal.record());
        }
    }

    void resolve(Removal removal, boolean commit) {
        Lease lease = byId.get(removal.id());
        if (lease != null && !commit && lease.keeper != null && lease.keeper.attached) {
            lease.consumer = lease.keeper;
            lease.holderId = lease.keeper.id;
        } else if (lease != null) {
            end(lease, commit ? Settlement.ACCEPT : Settlement.FAIL);
        } else if (commit) {
            queue.remove(removal.id(), removal.record());
        }
    }

    /** Deliveries after {@code lastSeenToken} never reached the receiver. */
    void closeAll(long consumerId, long lastSeenToken, @Nullable Settlement unsettled) {
        byId.values().stream()
                .filter(lease -> lease.consumer != null && lease.consumer.id == consumerId)
                .sorted(Comparator.comparingLong(lease -> lease.token))
                .toList()
                .forEach(lease -> {
                    if (lease.token > lastSeenToken) {
                        end(lease, Settlement.RELEASE);
                    } else if (unsettled != null
                            && requireNonNull(lease.consumer).options.leaseMillis() == 0) {
                        end(lease, unsettled);
                    }
                });
    }

    /** Requeues what these consumers held. Leases with a duration of their own stay, since any node can settle them. */
    void abandon(LongPredicate consumerIds) {
        byId.values().stream()
                .filter(lease -> lease.holderId != 0 && consumerIds.test(lease.holderId))
                .filter(lease -> lease.consumer == null || lease.consumer.options.leaseMillis() == 0)
                .sorted(Comparator.comparingLong(lease -> lease.token))
                .toList()
                .forEach(lease -> end(lease, Settlement.REQUEUE));
    }

    private void end(Lease lease, Settlement settlement) {
        Entry entry = lease.entry;
        byId.remove(entry.id());
        if (lease.givenTo != null) {
            lease.givenTo.unsettled--;
        }
        queue.keys.settled(entry);
        queue.changed();
        if (lease.trace != null) {
            queue.spans.settled(lease.trace, queue.name(), entry.id(), settlement.kind());
        }
        if (!queue.state.isLive(entry.id())) {
            return;
        }
        int failures = queue.state.failures(entry.id());
        if (queue.watch.isOn()) {
            queue.trace(
                    TraceEvent.Step.SETTLED,
                    entry,
                    settlement.kind().name().toLowerCase(Locale.ROOT).replace('_', '-')
                            + (settlement.detail().isEmpty() ? "" : " (" + settlement.detail() + ")"));
        }
        switch (settlement.kind()) {
            case ACCEPT -> queue.remove(entry.id(), entry.record());
            case RELEASE -> {
                queue.keys.park(entry);
                queue.backlog.release(entry.id(), entry.record());
            }
            case REQUEUE -> retry(lease, new QueueChange.Attempts(failures, 0));
            case FAIL -> fail(lease, failures + 1, settlement.detail());
            case FAIL_HERE -> {
                if (lease.consumer != null && lease.consumer.attached) {
                    queue.hideFrom(lease.consumer, entry.id());
                }
                fail(lease, failures + 1, settlement.detail());
            }
            case REJECT -> queue.deadLetters.send(entry, "rejected", settlement.detail());
            case UNDELIVERABLE -> {
                if (!queue.deadLetters.keep(entry, settlement.detail())) {
                    retry(
                            lease,
                            new QueueChange.Attempts(failures + 1, queue.nowMillis() + UNDELIVERABLE_PAUSE_MILLIS));
                }
            }
        }
    }

    private void fail(Lease lease, int failures, String detail) {
        Entry entry = lease.entry;
        QueuePolicy policy = queue.policy();
        // A dead-letter queue has nowhere to send its own, so it keeps trying.
        if (policy.maxDeliveries() > 0 && failures >= policy.maxDeliveries() && !queue.deadLetters.isOwnTarget()) {
            queue.deadLetters.send(
                    entry, "delivery-limit", detail.isEmpty() ? failures + " deliveries failed" : detail);
            return;
        }
        long backOffMillis = policy.backOffMillis(failures);
        if (queue.watch.isOn()) {
            String when =
                    backOffMillis == 0 ? " at once" : " in " + Quantities.duration(Duration.ofMillis(backOffMillis));
            queue.trace(TraceEvent.Step.RETRIED, entry, "attempt " + (failures + 1) + when);
        }
        retry(lease, new QueueChange.Attempts(failures, backOffMillis == 0 ? 0 : queue.nowMillis() + backOffMillis));
    }

    /**
     * The message stays held until its count is stored, which in a cluster takes a round trip. Meanwhile its key waits for it. Without a key it
     * only holds up a consumer for which it is next in line, as after a rollback.
     */
    private void retry(Lease lease, QueueChange.Attempts attempts) {
        Entry entry = lease.entry;
        AttachedConsumer from = lease.givenTo;
        // A consumer with leases of its own, as over REST, leaves after every poll and hands nothing over.
        boolean gone = from == null || (!from.attached && from.options.leaseMillis() == 0);
        int inLine = gone || (entry.keyHash() == 0 && attempts.retryAtMillis() == 0) ? 1 : 0;
        countInLine(gone ? null : from, inLine);
        queue.keys.park(entry);
        queue.append(new QueueChange.Returned(queue.id(), entry.id(), attempts));
        returning++;
        queue.host.accumulator().whenApplied(failure -> {
            returning--;
            countInLine(gone ? null : from, -inLine);
            queue.changed();
            if (queue.isOpen() && queue.state.isLive(entry.id())) {
                queue.backlog.release(entry.id(), entry.record());
                queue.delays.holdBack(entry, queue.nowMillis());
            }
        });
    }

    private void countInLine(@Nullable AttachedConsumer consumer, int messages) {
        if (consumer == null) {
            returningFromGone += messages;
        } else {
            consumer.returning += messages;
        }
    }

    private void failOverdue() {
        long nowMillis = queue.steadyMillis();
        long nextMillis = Long.MAX_VALUE;
        for (Lease lease : List.copyOf(byId.values())) {
            if (lease.deadlineMillis <= nowMillis) {
                end(lease, new Settlement(Settlement.Kind.FAIL, "it was not settled in time"));
            } else {
                nextMillis = Math.min(nextMillis, lease.deadlineMillis);
            }
        }
        timeouts.ringBy(Math.max(nextMillis, nowMillis + MIN_TIMEOUT_STEP_MILLIS));
    }

    void stop() {
        queue.host.memory().addDeliveries(-charged);
        charged = 0;
        timeouts.cancel();
    }
}
