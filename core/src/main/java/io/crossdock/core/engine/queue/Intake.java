package io.crossdock.core.engine.queue;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.engine.catalog.QueuePolicy;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.memory.DefinitionPool;
import io.crossdock.core.engine.queue.consumer.KeyOrder;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.Page;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.crossdock.core.engine.queue.store.QueueState;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides how a queue stores each new message, and follows the message until its record is applied. */
final class Intake implements QueueState.Observer {
    private static final long ASKED_WINDOW_MILLIS = 600_000;

    /** A longer backlog is read from disk in any case, so caching its tail would only churn the heap. */
    private static final int MAX_CACHED_BACKLOG = 16_384;

    private static final int MAX_UNSTORED_PAGES = 2;

    /** Stands for a time to live of zero, since zero turns the setting off. */
    private static final long AT_ONCE_TTL_MILLIS = 1;

    private static final int MAX_REMEMBERED_CHARS = 128;
    /** Every queue may hold this many, whatever the others take of the heap. */
    static final int FREE_MESSAGES = 16;

    private final QueueLeader queue;
    private final Set<String> pendingIds = new HashSet<>();

    /** Messages are added in the order of their admission, so their number in that order tells which were refused. */
    private final ArrayDeque<Long> refused = new ArrayDeque<>(0);

    private long admitted;
    private long added;

    Intake(QueueLeader queue) {
        this.queue = queue;
    }

    /** Why there is no memory for what the queue would remember of this message, or null. */
    @Nullable
    Refusal checkMemory(Message message) {
        DefinitionPool memory = queue.host.memory().definitions();
        if (!memory.isExhausted()) {
            return null;
        }
        QueuePolicy policy = queue.policy();
        String where = " in the queue " + Text.quote(queue.name());
        String key = policy.lastValue() ? shortened(lastValueKey(message)) : null;
        if (key != null) {
            return queue.state.lastValues.get(key) == null ? memory.full("last value" + where) : null;
        }
        if (windowMillis(message) > 0
                && message.duplicateId() != null
                && !queue.state.recentIds.hasExpired(queue.nowMillis())) {
            return memory.full("message id" + where);
        }
        boolean growsIndex = queue.consumers.all().isEmpty()
                && queue.state.messages() >= FREE_MESSAGES
                && queue.state.messages() < QueueState.MAX_INDEXED_MESSAGES;
        return growsIndex ? memory.full("message" + where + ", which has no consumer,") : null;
    }

    private long windowMillis(Message message) {
        long ownMillis = queue.policy().duplicateWindowMillis();
        return ownMillis == 0 && message.deduplicated() ? ASKED_WINDOW_MILLIS : ownMillis;
    }

    /** Returns null for a duplicate. Otherwise the caller must append a record with the result. */
    QueueChange.@Nullable Target admit(Message message, long nowMillis) {
        QueuePolicy policy = queue.policy();
        String duplicateId = windowMillis(message) > 0 ? shortened(message.duplicateId()) : null;
        if (duplicateId != null
                && (queue.state.recentIds.contains(duplicateId, nowMillis) || !pendingIds.add(duplicateId))) {
            queue.discarded(Discards.Cause.DUPLICATE, 1);
            if (queue.watch.isOn()) {
                queue.watch.tell(
                        TraceEvent.Step.DROPPED,
                        message,
                        new Address.Queue(queue.name()).toString(),
                        null,
                        "its id is within the duplicateWindow");
            }
            return null;
        }
        queue.replays.admitted(message);
        queue.throughput.arrived++;
        queue.overflow.pending(1, message.sizeBytes());
        admitted++;
        long deliverAt = Math.max(message.deliverAtMillis(), nowMillis + policy.deliveryDelayMillis());
        byte[] key = message.key();
        return new QueueChange.Target(
                queue.id(),
                laneOf(message, policy),
                expiryOf(message, policy, deliverAt),
                deliverAt > nowMillis ? deliverAt : 0,
                key != null && policy.orderByKey() ? KeyOrder.hash(key) : 0,
                policy.lastValue() ? shortened(lastValueKey(message)) : null,
                duplicateId,
                duplicateId == null ? 0 : nowMillis + windowMillis(message));
    }

    static int laneOf(Message message, QueuePolicy policy) {
        return Ids.laneOfPriority(
                Math.min(message.hasPriority() ? message.priority() : policy.defaultPriority(), policy.maxPriority()));
    }

    static long expiryOf(Message message, QueuePolicy policy, long dueMillis) {
        long expiresAt = message.expiresAtMillis();
        if (policy.messageTtlMillis() == 0) {
            return expiresAt;
        }
        long ttlMillis = policy.messageTtlMillis() == AT_ONCE_TTL_MILLIS ? 0 : policy.messageTtlMillis();
        // It counts from when the message is due, or a longer delay would drop it unseen.
        return Math.min(
                expiresAt == 0 ? Long.MAX_VALUE : expiresAt,
                Math.min(dueMillis, Long.MAX_VALUE - ttlMillis) + ttlMillis);
    }

    /** Whether every message that it has admitted has been applied. */
    boolean isIdle() {
        return admitted == added;
    }

    @Override
    public void arrived(Entry entry, boolean atMostOnce) {
        if (atMostOnce) {
            queue.overflow.atMostOnce().added(entry.id());
        }
        queue.backlog.notice(entry.id());
        queue.expiry.added(entry);
        queue.changed();
    }

    /**
     * Stores a message that the full queue has refused, only to dead-letter it. Returns null if the queue does not do that, or has
     * too many letters that cannot move. Its id and key are not remembered, since its sender may try again.
     */
    QueueChange.@Nullable Target admitRefused(Message message) {
        if (!queue.policy().deadLetterRefused() || !queue.deadLetters.hasTarget() || queue.deadLetters.isStuck()) {
            return null;
        }
        refused.add(admitted++);
        return new QueueChange.Target(queue.id(), Ids.laneOfPriority(0), 0, 0, 0, null, null, 0);
    }

    /** Ids and keys stay in memory and in each checkpoint, so a long one is remembered by its digest. */
    static @Nullable String shortened(@Nullable String text) {
        if (text == null || text.length() <= MAX_REMEMBERED_CHARS) {
            return text;
        }
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
            // Longer than any that is kept whole, so it equals none of those.
            return "#".repeat(MAX_REMEMBERED_CHARS) + Base64.getEncoder().encodeToString(digest);
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** A message without a key is the value of its topic, if it has one. */
    private static @Nullable String lastValueKey(Message message) {
        byte[] key = message.key();
        if (key != null) {
            return "k" + new String(key, ISO_8859_1);
        }
        return message.address() instanceof Topic topic ? "t" + topic.name() : null;
    }

    @Override
    public void added(Entry entry, QueueChange.Target target, QueueChange.Enqueued record) {
        Message message = requireNonNull(record.message());
        boolean wasRefused = !refused.isEmpty() && refused.element() == added;
        added++;
        if (wasRefused) {
            refused.remove();
        } else {
            queue.overflow.pending(-1, -message.sizeBytes());
        }
        if (queue.watch.isOn()) {
            queue.watch.stored(
                    queue.spot(entry),
                    message,
                    entry.deliverAtMillis() == 0 ? "" : ", due " + Instant.ofEpochMilli(entry.deliverAtMillis()));
        }
        if (target.duplicateId() != null) {
            pendingIds.remove(target.duplicateId());
        }
        if (message.qos() == 0 && queue.policy().maxAtMostOnce() > 0) {
            queue.overflow.atMostOnce().added(entry.id());
        }
        if (entry.deliverAtMillis() == 0 || !queue.delays.holdBack(entry, queue.nowMillis())) {
            queue.backlog.notice(entry.id());
            if (!queue.consumers.all().isEmpty()
                    && queue.backlog.waitingMessages() - queue.backlog.delayed.size() < MAX_CACHED_BACKLOG) {
                queue.host.store().cache(entry.record(), message);
            }
        }
        if (Ids.slot(entry.id()) == Ids.PAGE_SLOTS - 1 && queue.state.pages.size() > MAX_UNSTORED_PAGES) {
            Page page = requireNonNull(queue.state.pageOf(entry.id()));
            queue.append(new QueueChange.PageStored(queue.id(), page.number, page.columns));
        }
        if (message.expiresAtMillis() == 0
                ? queue.policy().messageTtlMillis() == AT_ONCE_TTL_MILLIS
                : message.expiresAtMillis() == message.timestampMillis()) {
            queue.expiry.grace(entry);
        }
        queue.expiry.added(entry);
        if (wasRefused) {
            queue.deadLetters.sendRefused(entry);
        }
        queue.changed();
    }

    @Override
    public void removed(long id, Extent record) {
        // Every other removal holds the message first, so this one was replaced by a newer value.
        if (queue.policy().lastValue() && !queue.backlog.held.contains(id)) {
            queue.discarded(Discards.Cause.REPLACED, 1);
        }
        queue.backlog.removed(id, record);
        queue.overflow.removed(id);
        queue.changed();
    }
}
