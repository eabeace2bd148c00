package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Sets and clears retained messages. A topic must show its last confirmed write, or a later one. */
final class RetainedTopics {
    /** A shard is charged to the memory budget only once it holds 16 KiB, as it does with the last of these names. */
    private static final List<String> TOPICS = List.of("topic://r/0", "topic://r/1", "topic://r/" + "2".repeat(4_100));

    private static final String CLEARED = "";

    /** For each topic, the writes that it may show, oldest first. */
    private final Map<String, List<Message>> possible = new HashMap<>();

    private int lastNumber;

    RetainedTopics() {
        TOPICS.forEach(topic -> possible.put(
                topic,
                new ArrayList<>(List.of(SimulatedNode.message(topic, CLEARED).build()))));
    }

    void publish(SimulatedNode node, Random random) {
        String topic = TOPICS.get(random.nextInt(TOPICS.size()));
        String body = random.nextInt(5) == 0 ? CLEARED : ++lastNumber + "x".repeat(random.nextInt(100));
        Message message = SimulatedNode.message(topic, body)
                .retain(true)
                .expiresAtMillis(
                        !body.equals(CLEARED) && random.nextInt(4) == 0
                                ? node.nowMillis() + 1 + random.nextInt(6_000)
                                : 0)
                .build();
        List<Message> writes = possible.get(topic);
        writes.add(message);
        node.session
                .publish(message)
                .onSuccess(stored ->
                        writes.subList(0, Math.max(0, writes.indexOf(message))).clear());
    }

    void check(SimulatedNode node) {
        Map<String, String> shown = new HashMap<>();
        LiveSubscriber subscriber = node.session.live((message, matched) ->
                shown.merge(message.address().toString(), SimulatedNode.body(message), (first, second) -> "twice"));
        Subscription all = Subscription.of(TopicFilter.parse("r/#"));
        subscriber.subscribe(all);
        node.await(subscriber.replayRetained(all));
        subscriber.close();
        for (String topic : TOPICS) {
            assertThat(shown.getOrDefault(topic, CLEARED))
                    .as("retained on %.11s", topic)
                    .isIn(possible.get(topic).stream()
                            .map(write -> write.isExpired(node.nowMillis()) ? CLEARED : SimulatedNode.body(write))
                            .toList());
        }
    }
}
