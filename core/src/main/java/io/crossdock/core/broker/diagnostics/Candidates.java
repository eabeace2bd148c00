package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Party;
import io.crossdock.core.engine.selector.Selector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts subscriptions into those that would get a message and those that nearly would. It keeps a bounded number of each. */
final class Candidates {
    static final int MAX_TARGETS = 200;
    private static final int MAX_NEAR_MISSES = 20;

    final List<Explanation.Target> targets = new ArrayList<>();
    private final List<Explanation.NearMiss> misses = new ArrayList<>();
    private long omitted;

    static boolean takes(Subscription subscription, Message message) {
        if (!(message.address() instanceof Topic topic)
                || !subscription.filter().matches(topic)) {
            return false;
        }
        Selector selector = Selector.parseStored(subscription.selector());
        return selector == null || selector.matches(message, 0);
    }

    static String spell(Subscription subscription) {
        return subscription.filter() + (subscription.selector() == null ? "" : " where " + subscription.selector());
    }

    void add(Explanation.Target target) {
        if (targets.size() < MAX_TARGETS) {
            targets.add(target);
        } else {
            omitted++;
        }
    }

    void add(Explanation.NearMiss miss) {
        misses.add(miss);
        if (misses.size() > MAX_NEAR_MISSES) {
            misses.remove(Collections.max(misses, Comparator.comparingInt(Explanation.NearMiss::distance)));
        }
    }

    void addAll(Explanation part) {
        part.targets().forEach(this::add);
        part.nearMisses().forEach(this::add);
        omitted += part.omittedTargets();
    }

    /** For a receiver none of whose subscriptions takes the message. */
    void addNearest(
            @Nullable String address, @Nullable Party client, List<Subscription> subscriptions, Message message) {
        Topic topic = (Topic) message.address();
        subscriptions.stream()
                .flatMap(each -> {
                    if (each.filter().matches(topic)) {
                        return Stream.of(new Explanation.NearMiss(
                                address,
                                client,
                                spell(each),
                                Explanation.Obstacle.SELECTOR,
                                "the topic matches, but the selector is not true for this message",
                                null,
                                0));
                    }
                    return Stream.ofNullable(Likeness.of(each.filter(), topic))
                            .map(near -> new Explanation.NearMiss(
                                    address,
                                    client,
                                    spell(each),
                                    Explanation.Obstacle.FILTER,
                                    near.why(),
                                    near.suggestion() == null ? null : "topic://" + near.suggestion(),
                                    near.distance()));
                })
                .min(Comparator.comparingInt(Explanation.NearMiss::distance))
                .ifPresent(this::add);
    }

    Explanation result(@Nullable String refusal, List<String> notes, @Nullable String routedAs) {
        Comparator<Explanation.NearMiss> nearestFirst = Comparator.comparingInt(Explanation.NearMiss::distance)
                .thenComparing(miss -> String.valueOf(miss.address()));
        return new Explanation(
                refusal,
                List.copyOf(targets),
                omitted,
                misses.stream().sorted(nearestFirst).toList(),
                notes,
                routedAs);
    }
}
