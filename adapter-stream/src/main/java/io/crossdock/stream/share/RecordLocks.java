package io.crossdock.stream.share;

import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Settlement;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.config.GroupConfig;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The records that one share session holds. Each is an unsettled delivery of a queue, which fails if its lock runs out
 * first. Owned by the connection's loop.
 */
final class RecordLocks {
    private static final long MIN_CHECK_MILLIS = 50;
    private static final Settlement TIMED_OUT = new Settlement(Settlement.Kind.FAIL, "its lock ran out");
    private static final Settlement REJECTED = Settlement.reject("a Kafka share consumer rejected it");

    private static final class Lock {
        final GroupReader reader;
        final Delivery delivery;
        long deadlineMillis;

        Lock(GroupReader reader, Delivery delivery) {
            this.reader = reader;
            this.delivery = delivery;
        }
    }

    private final Loop loop;
    private final Map<PartitionKey, NavigableMap<Long, Lock>> byPartition = new HashMap<>();
    private Loop.@Nullable Timer timer;
    private long checkMillis;

    RecordLocks(Loop loop) {
        this.loop = loop;
    }

    void acquire(GroupReader reader, Delivery delivery, LogRecord record, long deadlineMillis) {
        Lock lock = new Lock(reader, delivery);
        setDeadline(lock, deadlineMillis);
        Lock earlier = byPartition
                .computeIfAbsent(new PartitionKey(reader.log.id(), record.partition()), unused -> new TreeMap<>())
                .put(record.offset(), lock);
        if (earlier != null) {
            // A rewind has copied the record again, or the queue's own time-out has passed. The new delivery stands for
            // both.
            settle(earlier, Settlement.ACCEPT);
        }
    }

    /** Takes all of a partition's acknowledgements or, if it throws, none. It completes once they are stored. */
    Future<Void> acknowledge(PartitionKey partition, List<Acknowledgement> runs, GroupConfig config) {
        Acknowledgement.check(runs);
        NavigableMap<Long, Lock> held = byPartition.getOrDefault(partition, new TreeMap<>());
        runs.forEach(run -> checkHeld(held, run, config));
        List<Future<Void>> confirmations = new ArrayList<>();
        Lock lastAccepted = null;
        for (Acknowledgement run : runs) {
            var locks = held.subMap(run.firstOffset(), true, run.lastOffset(), true)
                    .entrySet()
                    .iterator();
            while (locks.hasNext()) {
                var entry = locks.next();
                Lock lock = entry.getValue();
                byte type = run.typeAt(entry.getKey());
                if (type == AcknowledgeType.RENEW.id) {
                    setDeadline(lock, loop.steadyMillis() + config.lockMillis());
                    continue;
                }
                locks.remove();
                if (type != AcknowledgeType.ACCEPT.id || lock.reader.mayLoseLeases) {
                    confirmations.add(confirm(lock, settlementOf(type)));
                    continue;
                }
                // The queue takes settlements in order, so the confirmation of the last covers those before it.
                if (lastAccepted != null && lastAccepted.reader.equals(lock.reader)) {
                    settle(lastAccepted, Settlement.ACCEPT);
                } else if (lastAccepted != null) {
                    confirmations.add(confirm(lastAccepted, Settlement.ACCEPT));
                }
                lastAccepted = lock;
            }
        }
        if (lastAccepted != null) {
            confirmations.add(confirm(lastAccepted, Settlement.ACCEPT));
        }
        return Futures.unless(Reason.GONE, Future.join(confirmations).mapEmpty(), () -> Future.failedFuture(notHeld()));
    }

    private static void checkHeld(NavigableMap<Long, Lock> held, Acknowledgement run, GroupConfig config) {
        if (run.renews() && !config.mayRenew()) {
            throw Errors.INVALID_RECORD_STATE.exception("the group's config does not let locks be renewed");
        }
        if (run.types().equals(List.of(Acknowledgement.GAP))) {
            return;
        }
        // However long a run claims to be, this ends at the first offset that is not held.
        for (long offset = run.firstOffset(); offset <= run.lastOffset() && offset >= 0; offset++) {
            if (run.typeAt(offset) != Acknowledgement.GAP && !held.containsKey(offset)) {
                throw notHeld();
            }
        }
    }

    private static ApiException notHeld() {
        return Errors.INVALID_RECORD_STATE.exception("the member does not hold the record; its lock may have run out");
    }

    /** A release counts as a failed delivery, as it does in Kafka. So does a gap where there was a record. */
    private static Settlement settlementOf(byte type) {
        if (type == AcknowledgeType.ACCEPT.id) {
            return Settlement.ACCEPT;
        }
        return type == AcknowledgeType.REJECT.id ? REJECTED : Settlement.FAIL;
    }

    private static void settle(Lock lock, Settlement settlement) {
        lock.delivery.settle(settlement);
        lock.reader.settled();
    }

    private static Future<Void> confirm(Lock lock, Settlement settlement) {
        Future<Void> stored = lock.delivery.settleAndConfirm(settlement);
        lock.reader.settled();
        return stored;
    }

    private void setDeadline(Lock lock, long deadlineMillis) {
        lock.deadlineMillis = deadlineMillis;
        checkBy(deadlineMillis);
    }

    private void checkBy(long timeMillis) {
        if (timer == null || timeMillis < checkMillis) {
            stopTimer();
            checkMillis = timeMillis;
            timer = loop.schedule(Math.max(MIN_CHECK_MILLIS, timeMillis - loop.steadyMillis()), this::failOverdue);
        }
    }

    private void failOverdue() {
        timer = null;
        long nowMillis = loop.steadyMillis();
        for (NavigableMap<Long, Lock> held : byPartition.values()) {
            for (Iterator<Lock> locks = held.values().iterator(); locks.hasNext(); ) {
                Lock lock = locks.next();
                if (lock.deadlineMillis <= nowMillis) {
                    locks.remove();
                    settle(lock, TIMED_OUT);
                } else {
                    checkBy(lock.deadlineMillis);
                }
            }
        }
        byPartition.values().removeIf(Map::isEmpty);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    /** Gives back what is held of one partition, without counting a failure. */
    void requeue(PartitionKey partition) {
        Optional.ofNullable(byPartition.remove(partition))
                .ifPresent(held -> held.values().forEach(lock -> settle(lock, Settlement.REQUEUE)));
    }

    /** Gives back all that is held, each as a failed delivery. */
    void releaseAll() {
        stopTimer();
        byPartition.values().forEach(held -> held.values().forEach(lock -> settle(lock, Settlement.FAIL)));
        byPartition.clear();
    }
}
