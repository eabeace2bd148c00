package io.crossdock.jms.delivery;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;

/** What one consumer was sent and has not settled, in order. Finds the messages that an acknowledgement means. */
final class Unacknowledged {
    private final NavigableMap<Long, Dispatched> byNumber = new TreeMap<>();

    void add(Dispatched dispatched) {
        byNumber.put(dispatched.number(), dispatched);
    }

    void remove(Dispatched dispatched) {
        byNumber.remove(dispatched.number());
    }

    boolean contains(long number) {
        return byNumber.containsKey(number);
    }

    Collection<Dispatched> all() {
        return byNumber.values();
    }

    /** The prefetched messages up to the one that a "delivered" acknowledgement names. */
    List<Dispatched> deliveredBy(MessageAck ack) {
        Dispatched last = find(ack.getLastMessageId());
        return last == null
                ? List.of()
                : byNumber.headMap(last.number(), true).descendingMap().values().stream()
                        .takeWhile(dispatched -> dispatched.prefetched)
                        .toList();
    }

    /** The messages that an acknowledgement covers, less any that this consumer no longer holds. */
    List<Dispatched> coveredBy(MessageAck ack, long nowMillis) {
        Dispatched last = find(ack.getLastMessageId());
        if (last == null) {
            return List.of();
        }
        if (ack.isIndividualAck() || ack.getMessageCount() == 1) {
            return List.of(last);
        }
        Dispatched first = find(ack.getFirstMessageId());
        long from = first == null ? Long.MIN_VALUE : Math.min(first.number(), last.number());
        List<Dispatched> range =
                List.copyOf(byNumber.subMap(from, true, last.number(), true).values());
        if (range.size() == ack.getMessageCount() || ack.getMessageCount() <= 0 || first == null) {
            return range;
        }
        return reordered(first, last, ack.getMessageCount(), nowMillis);
    }

    /**
     * A client that sorts its prefetch by priority, as old ones do, names only the first and the last message that the
     * application had. The others are those that it would have handed over before the last.
     */
    private List<Dispatched> reordered(Dispatched first, Dispatched last, int count, long nowMillis) {
        Stream<Dispatched> between = byNumber.values().stream()
                .filter(other -> other.number() < last.number() || other.priority > last.priority)
                .filter(other -> other.number() > first.number() || other.priority != first.priority)
                .sorted(Comparator.comparing((Dispatched other) -> other.isExpired(nowMillis))
                        .thenComparingInt(other -> -other.priority));
        return Stream.concat(Stream.of(first, last), between)
                .distinct()
                .limit(count)
                .toList();
    }

    /** After a reconnection the client quotes the numbers of the old socket, so only the message id matches. */
    private @Nullable Dispatched find(@Nullable MessageId id) {
        if (id == null || id.getProducerId() == null) {
            return null;
        }
        Dispatched numbered = byNumber.get(id.getBrokerSequenceId());
        if (numbered != null) {
            return numbered;
        }
        return byNumber.values().stream()
                .filter(other -> other.id.equals(id))
                .findFirst()
                .orElse(null);
    }
}
