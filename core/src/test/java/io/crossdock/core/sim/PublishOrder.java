package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Message;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * One session at a time sends messages with rising numbers, so those that were confirmed must be stored and delivered in
 * that order. A prepared branch has no place in it.
 */
final class PublishOrder {
    private final Set<Integer> confirmed = new HashSet<>();
    private final Map<String, Map<Integer, Message>> firstDeliveries = new HashMap<>();

    void confirmed(Message message) {
        confirmed.add(Simulation.number(message));
    }

    void delivered(String queue, Message message) {
        if (message.key() != null) {
            firstDeliveries
                    .computeIfAbsent(queue, unused -> new LinkedHashMap<>())
                    .putIfAbsent(Simulation.number(message), message);
        }
    }

    void checkQueue(String queue, List<Message> stored) {
        check("stored in " + queue, stored, Message::priority);
    }

    void checkPartition(int partition, List<Message> stored) {
        check("stored in partition " + partition, stored, message -> "");
    }

    /** Among competing consumers, only the messages of one key have an order. */
    void checkFirstDeliveries() {
        firstDeliveries.forEach((queue, first) -> checkDeliveries(queue, List.copyOf(first.values())));
    }

    /** A delayed message holds up nothing, and a busy key holds up no other. */
    void checkDeliveries(String queue, List<Message> received) {
        check(
                "delivered from " + queue,
                received.stream()
                        .filter(message -> message.deliverAtMillis() == 0)
                        .toList(),
                message -> message.priority() + Arrays.toString(message.key()));
    }

    private void check(String what, List<Message> messages, Function<Message, Object> group) {
        Map<Object, Integer> latest = new HashMap<>();
        for (Message message : messages) {
            int number = Simulation.number(message);
            Integer before = confirmed.contains(number) ? latest.put(group.apply(message), number) : null;
            if (before != null) {
                assertThat(number).as("the order of what is %s", what).isGreaterThan(before);
            }
        }
    }
}
