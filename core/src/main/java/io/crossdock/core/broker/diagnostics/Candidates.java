package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Explanation.NearMiss;
import io.crossdock.api.admin.Explanation.Obstacle;
import io.crossdock.api.admin.Explanation.Target;
import io.crossdock.api.admin.Party;
import io.crossdock.core.engine.selector.Selector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sorts subscriptions into those that would get a message and those that nearly would. It keeps a bounded number of each. */
final class Candidates {
    static final int MAX_TARGETS = 200;
    private static final int MAX_NEAR_MISSES = 20;
    private static final Comparator<NearMiss> NEAREST_FIRST = Comparator.comparingInt(NearMiss::distance);

    final List<Target> targets = new ArrayList<>();
    private final List<NearMiss> misses = new ArrayList<>();
    private long omitted;

    /** The first of the subscriptions that takes the message, as a user would write it; null if none does. */
    static @Nullable String match(List<Subscription> subscriptions, Message message) {
        for (Subscription each : subscriptions) {
            if (message.address() instanceof Topic topic && each.filter().matches(topic)) {
                Selector selector = Selector.parseStored(each.selector());
                if (selector == null || selector.matches(message, 0)) {
                    return spell(each);
                }
            }
        }
        return null;
    }

    private static String spell(Subscription subscription) {
        return subscription.filter() + (subscription.selector() == null ? "" : " where " + subscription.selector());
    }

    void add(Target target) {
        if (targets.size() < MAX_TARGETS) {
            targets.add(target);
        } else {
            omitted++;
        }
    }

    void add(NearMiss miss) {
        misses.add(miss);
        if (misses.size() > MAX_NEAR_MISSES) {
            misses.remove(Collections.max(misses, NEAREST_FIRST));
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
        List<NearMiss> near = new ArrayList<>();
        for (Subscription each : subscriptions) {
            Likeness likeness = each.filter().matches(topic) ? null : Likeness.of(each.filter(), topic);
            if (each.filter().matches(topic)) {
                String why = "the topic matches, but the selector is not true for this message";
                near.add(new NearMiss(address, client, spell(each), Obstacle.SELECTOR, why, null, 0));
            } else if (likeness != null) {
                String suggestion = likeness.suggestion() == null ? null : "topic://" + likeness.suggestion();
                String why = likeness.why();
                near.add(new NearMiss(
                        address, client, spell(each), Obstacle.FILTER, why, suggestion, likeness.distance()));
            }
        }
        near.stream().min(NEAREST_FIRST).ifPresent(this::add);
    }

    Explanation result(@Nullable String refusal, List<String> notes, @Nullable String routedAs) {
        List<NearMiss> sorted = misses.stream()
                .sorted(NEAREST_FIRST.thenComparing(miss -> String.valueOf(miss.address())))
                .toList();
        return new Explanation(refusal, List.copyOf(targets), omitted, sorted, notes, routedAs);
    }
}
