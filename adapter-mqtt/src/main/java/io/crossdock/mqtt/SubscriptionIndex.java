package io.crossdock.mqtt;

import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds which of one session's subscriptions a topic matches, by their filters alone. */
final class SubscriptionIndex {
    /** By id, which for these is the topic as MQTT spells it. */
    private final Map<String, Subscription> exact = new HashMap<>();

    private final Map<String, Subscription> wildcards = new LinkedHashMap<>();
    private @Nullable Topic lastTopic;
    private List<Subscription> lastMatch = List.of();

    /** Returns the subscription that it replaces. */
    @Nullable
    Subscription put(Subscription subscription) {
        lastTopic = null;
        return byId(subscription.id()).put(subscription.id(), subscription);
    }

    void remove(String id) {
        lastTopic = null;
        byId(id).remove(id);
    }

    List<Subscription> match(Topic topic) {
        if (!topic.equals(lastTopic)) {
            List<Subscription> matched = new ArrayList<>(2);
            Subscription same = exact.get(TopicNames.spell(topic).name());
            if (same != null) {
                matched.add(same);
            }
            for (Subscription subscription : wildcards.values()) {
                if (subscription.filter().matches(topic)) {
                    matched.add(subscription);
                }
            }
            lastTopic = topic;
            lastMatch = matched;
        }
        return lastMatch;
    }

    private Map<String, Subscription> byId(String id) {
        return TopicNames.hasWildcard(id) ? wildcards : exact;
    }
}
