package io.crossdock.stream.share;

import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.log.GroupCopies;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A share session's consumer on the queue of one topic, for a fixed set of partitions. When that set changes it is
 * retired, and it closes once what it delivered has been settled.
 */
final class GroupReader implements Receiver {
    /** Takes a delivery for the fetch in progress, or returns false. */
    @FunctionalInterface
    interface Taker {
        boolean take(GroupReader reader, Delivery delivery, LogRecord record);
    }

    final LogRef log;
    final Set<Integer> partitions;

    /** Whether the queue has a time-out of its own, which can end a delivery before its lock does. */
    boolean mayLoseLeases;

    private final SharedGroup group;
    private final Taker taker;
    private @Nullable Consumer consumer;
    private int unsettled;
    private boolean retired;

    GroupReader(SharedGroup group, Set<Integer> partitions, Taker taker) {
        this.group = group;
        this.log = group.log();
        this.partitions = Set.copyOf(partitions);
        this.taker = taker;
    }

    Future<Void> attach(int shards) {
        ConsumerOptions options = ConsumerOptions.DEFAULT
                .withMode(ConsumerOptions.Mode.COMPETE_IN_RUNS)
                .withCreate(false)
                .withSelector(selector(partitions, log.partitions(), shards));
        return group.session().queues().consume(group.queue(), options, this).map(attached -> {
            consumer = attached;
            closeIfDone();
            return null;
        });
    }

    /**
     * In a cluster a client takes a partition's records only from its leader. Partitions go round the shards that there were when
     * they were made, so those of one node are mostly whole remainders of that number, which keeps this short.
     */
    static @Nullable String selector(Set<Integer> partitions, int all, int shards) {
        if (partitions.size() == all) {
            return null;
        }
        int period = IntStream.range(2, shards)
                .filter(each -> IntStream.range(each, all)
                        .allMatch(index -> partitions.contains(index) == partitions.contains(index - each)))
                .findFirst()
                .orElse(shards);
        List<String> terms = new ArrayList<>();
        for (int first = 0; first < Math.min(period, all); first++) {
            List<Integer> alike = IntStream.iterate(first, index -> index < all, index -> index + period)
                    .boxed()
                    .toList();
            if (partitions.containsAll(alike)) {
                terms.add(GroupCopies.PARTITION + " % " + period + " = " + first);
            } else {
                alike.stream()
                        .filter(partitions::contains)
                        .forEach(index -> terms.add(GroupCopies.PARTITION + " = " + index));
            }
        }
        return String.join(" OR ", terms);
    }

    boolean serves(LogRef current, Set<Integer> wanted) {
        return !retired
                && current.id() == log.id()
                && current.partitions() == log.partitions()
                && partitions.equals(wanted);
    }

    void grant(int credit) {
        if (consumer != null && !retired) {
            consumer.grant(credit);
        }
    }

    /** Ends its credit. With {@code takeAvailable}, it first gets what the queue has now. */
    Future<Void> endCredit(boolean takeAvailable) {
        if (consumer == null || retired) {
            return Futures.done();
        }
        return takeAvailable ? consumer.drain() : consumer.revoke();
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        LogRecord record = GroupCopies.recordOf(message);
        if (record == null) {
            delivery.settle(
                    Settlement.undeliverable("it is no record of the log, so a Kafka share consumer cannot take it"));
        } else if (!partitions.contains(record.partition())) {
            // If the topic has grown, the next fetch makes a reader that leaves the new partitions out. If not, the
            // message was
            // moved here from another log, and must not come round for ever.
            LogRef current = Partitions.of(group.session()).find(log.name());
            delivery.settle(
                    current != null && record.partition() < current.partitions()
                            ? Settlement.RELEASE
                            : Settlement.FAIL);
            retire();
        } else if (taker.take(this, delivery, record)) {
            unsettled++;
        } else {
            delivery.settle(Settlement.RELEASE);
        }
    }

    @Override
    public void ended(Refusal why) {
        retire();
    }

    void settled() {
        unsettled--;
        closeIfDone();
    }

    void retire() {
        if (!retired && consumer != null && unsettled > 0) {
            consumer.cancel();
        }
        retired = true;
        closeIfDone();
    }

    private void closeIfDone() {
        if (retired && unsettled == 0 && consumer != null) {
            consumer.close(Settlement.RELEASE);
            consumer = null;
        }
    }
}
