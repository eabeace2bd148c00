package io.crossdock.core.engine.queue.consumer;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.admin.QueueReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A queue's consumers, and whose turn it is: the highest priority with credit, and among equals each in turn. */
public final class Consumers {
    private final List<AttachedConsumer> all = new ArrayList<>();
    private final Map<Long, AttachedConsumer> byId = new HashMap<>();
    private boolean singleActiveQueue;
    private @Nullable AttachedConsumer active;
    private int topPriority;

    /** The index of the consumer that was served last. The first message goes to the first consumer. */
    private int turn = -1;

    private long maxUnsettled = Long.MAX_VALUE;
    private long maxLeased = Long.MAX_VALUE;

    public List<AttachedConsumer> all() {
        return all;
    }

    public @Nullable AttachedConsumer get(long id) {
        return byId.get(id);
    }

    public void setSingleActive(boolean value) {
        singleActiveQueue = value;
        elect();
    }

    public boolean excludes(ConsumerOptions newcomer) {
        return !all.isEmpty()
                && (newcomer.mode() == ConsumerOptions.Mode.EXCLUSIVE
                        || all.get(0).options.mode() == ConsumerOptions.Mode.EXCLUSIVE);
    }

    public void add(AttachedConsumer consumer) {
        all.add(consumer);
        byId.put(consumer.id, consumer);
        elect();
    }

    public void remove(AttachedConsumer consumer) {
        consumer.attached = false;
        int index = all.indexOf(consumer);
        if (index >= 0) {
            all.remove(index);
            // Whoever was next stays next.
            turn -= index <= turn ? 1 : 0;
        }
        byId.remove(consumer.id);
        elect();
    }

    /** The single active consumer stays active until it leaves. */
    private void elect() {
        topPriority = all.stream()
                .mapToInt(consumer -> consumer.options.priority())
                .max()
                .orElse(0);
        if (active == null || !active.attached || !canBeSingleActive(active)) {
            active = all.stream()
                    .filter(this::canBeSingleActive)
                    .max(Comparator.comparingInt(consumer -> consumer.options.priority()))
                    .orElse(null);
        }
    }

    private boolean canBeSingleActive(AttachedConsumer consumer) {
        return singleActiveQueue || consumer.options.mode() == ConsumerOptions.Mode.SINGLE_ACTIVE;
    }

    public QueueReport.State stateOf(AttachedConsumer consumer) {
        if (active != null && active != consumer) {
            return QueueReport.State.STANDBY;
        } else if (consumer.credit == 0) {
            return QueueReport.State.NO_CREDIT;
        } else if (holdsTooMany(consumer)) {
            return QueueReport.State.HOLDS_TOO_MANY;
        }
        return consumer.starved ? QueueReport.State.SOCKET_FULL : QueueReport.State.READY;
    }

    /** The second limit is for consumers whose deliveries have a lease of their own, and so outlive them. */
    public void limitUnsettled(long usual, long leased) {
        maxUnsettled = usual;
        maxLeased = leased;
    }

    public boolean holdsTooMany(AttachedConsumer consumer) {
        return consumer.unsettled >= (consumer.options.leaseMillis() > 0 ? maxLeased : maxUnsettled);
    }

    public boolean outranksSome(AttachedConsumer consumer) {
        return all.stream().anyMatch(other -> other.options.priority() < consumer.options.priority());
    }

    public boolean isReady(AttachedConsumer consumer) {
        return consumer.attached
                && consumer.credit > 0
                && !consumer.starved
                && !holdsTooMany(consumer)
                && (active == null || active == consumer);
    }

    /** The next ready consumer that passes the test, or null. */
    public @Nullable AttachedConsumer pick(Predicate<AttachedConsumer> test) {
        AttachedConsumer best = null;
        int start = turn;
        for (int step = 1; step <= all.size(); step++) {
            int index = (start + step) % all.size();
            AttachedConsumer consumer = all.get(index);
            if (isReady(consumer)
                    && (best == null || consumer.options.priority() > best.options.priority())
                    && test.test(consumer)) {
                best = consumer;
                if (consumer.options.priority() == topPriority) {
                    break;
                }
            }
        }
        return best;
    }

    public void served(AttachedConsumer consumer) {
        int next = (turn + 1) % all.size();
        turn = all.get(next) == consumer ? next : all.indexOf(consumer);
    }
}
