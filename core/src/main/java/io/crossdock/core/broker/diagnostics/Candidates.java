package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Party;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.selector.Selector;
import io.vertx.core.Future;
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

    /** Whether each of a node's live subscribers would get a message on a topic, or a log's record on its home topic. */
    static Future<Explanation> live(Node node, Loop from, Message sent) {
        Message message = HomeTopic.onTopic(sent);
        LogDefinition log = sent.address() instanceof Address.Log
                ? node.catalog.log(sent.address().name())
                : null;
        boolean needsLogRight = log != null && !HomeTopic.isOpen(log.spec());
        return Sweep.loops(node, from, loop -> {
                    Candidates found = new Candidates();
                    return Sweep.over(
                                    loop,
                                    node.admitted.on(loop),
                                    session -> session.liveSubscribers().forEach(subscriptions -> {
                                        Party client = session.party();
                                        subscriptions.stream()
                                                .filter(each -> takes(each, message))
                                                .findFirst()
                                                .ifPresentOrElse(
                                                        each -> {
                                                            if (needsLogRight
                                                                    && !node.permissions.mayReceive(
                                                                            session.owner(), sent.address())) {
                                                                found.add(new Explanation.NearMiss(
                                                                        null,
                                                                        client,
                                                                        spell(each),
                                                                        Explanation.Obstacle.PERMISSION,
                                                                        "its user may not receive on " + sent.address(),
                                                                        null,
                                                                        0));
                                                            } else {
                                                                found.add(new Explanation.Target(
                                                                        null, client, spell(each), null));
                                                            }
                                                        },
                                                        () -> found.addNearest(null, client, subscriptions, message));
                                    }))
                            .map(done -> found.result(null, List.of(), null));
                })
                .map(parts -> {
                    Candidates all = new Candidates();
                    parts.forEach(all::addAll);
                    return all.result(null, List.of(), null);
                });
    }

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
