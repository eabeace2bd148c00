package io.crossdock.mqtt.delivery;

import io.crossdock.api.Message;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.mqtt.codec.TopicNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds which of one session's subscriptions a message came by. */
final class SubscriptionIndex {
    /** By id, which for these is the topic as MQTT spells it. */
    private final Map<String, Subscription> exact = new HashMap<>();

    private final Map<String, Subscription> wildcards = new LinkedHashMap<>();
    private final Map<String, Predicate<Message>> selectorsById = new HashMap<>();
    private @Nullable Topic lastTopic;
    private List<Subscription> lastMatch = List.of();

    /** Returns the subscription that it replaces. */
    @Nullable
    Subscription put(Subscription subscription) {
        lastTopic = null;
        selectorsById.remove(subscription.id());
        return byId(subscription.id()).put(subscription.id(), subscription);
    }

    void remove(String id) {
        lastTopic = null;
        selectorsById.remove(id);
        byId(id).remove(id);
    }

    /**
     * Selectors are evaluated only where filters overlap. If none matches, they have changed since the message was
     * stored, and every subscription counts.
     */
    List<Subscription> match(Message message, Session session) {
        List<Subscription> matched = message.address() instanceof Topic topic ? match(topic) : List.of();
        if (matched.size() < 2) {
            return matched;
        }
        List<Subscription> selected = new ArrayList<>(matched.size());
        for (Subscription subscription : matched) {
            String selector = subscription.selector();
            if (selector == null
                    || selectorsById
                            .computeIfAbsent(subscription.id(), id -> session.selector(selector))
                            .test(message)) {
                selected.add(subscription);
            }
        }
        return selected.isEmpty() ? matched : selected;
    }

    private List<Subscription> match(Topic topic) {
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
