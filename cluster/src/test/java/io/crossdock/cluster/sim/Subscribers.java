package io.crossdock.cluster.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Holds the cluster to its promise that an acknowledged subscription, stored or live, sees every later publish. */
final class Subscribers {
    private static final List<Subscription> NEWS = List.of(Subscription.of(TopicFilter.parse("news")));

    private static final class Subscriber {
        final Set<Integer> owed = new TreeSet<>();
        final List<Integer> received = new ArrayList<>();
        String queue;
        SimulatedClient live;
    }

    private final List<Subscriber> acknowledged = new ArrayList<>();
    private final Set<SimulatedClient> closed = new HashSet<>();
    private int lastQueue;
    private int lastNumber;
    private boolean metItself;

    /** Two in three are resident, as a session's is, and one of those subscribes in a second step. */
    void subscribeQueue(SimulatedClient client) {
        Subscriber subscriber = new Subscriber();
        int kind = ++lastQueue % 3;
        subscriber.queue = (kind == 0 ? "news-" : "$news-") + lastQueue;
        QueueSpec plain = QueueSpec.named(subscriber.queue);
        QueueSpec spec =
                kind == 0 ? plain : plain.withKind(QueueSpec.Kind.SUBSCRIPTION).withScope(QueueSpec.Scope.SESSION);
        client.ask(() -> {
                    Queues queues = client.session.queues();
                    return kind == 1
                            ? queues.beginSession(spec, List.of(StateChange.put(spec.name(), "session", new byte[1])))
                                    .compose(begun -> {
                                        metItself |= !begun;
                                        return queues.subscribe(spec.name(), NEWS.get(0), false);
                                    })
                            : queues.define(spec.withSubscriptions(NEWS));
                })
                .onSuccess(defined -> acknowledged.add(subscriber));
    }

    /** Once the last resident queue of a shard has gone, its leader takes the filter from the routers, while others may be adding it. */
    void deleteQueue(SimulatedClient client) {
        acknowledged.stream().filter(each -> each.live == null).findFirst().ifPresent(subscriber -> {
            acknowledged.remove(subscriber);
            client.ask(() -> client.session.queues().delete(subscriber.queue));
        });
    }

    void subscribeLive(SimulatedClient client) {
        Subscriber subscriber = new Subscriber();
        subscriber.live = client;
        client.ask(() -> {
                    LiveSubscriber live = client.session.live(
                            (message, matched) -> subscriber.received.add(SimulatedClient.number(message)));
                    live.subscribe(NEWS.get(0));
                    return live.established();
                })
                .onSuccess(established -> acknowledged.add(subscriber));
    }

    void forget(SimulatedClient closing) {

        closed.add(closing);
    }

    void publish(SimulatedClient client) {
        int number = ++lastNumber;
        List<Subscriber> earlier = List.copyOf(acknowledged);
        client.ask(() -> client.session.publish(SimulatedClient.message("topic://news", number)))
                .onSuccess(stored -> earlier.forEach(subscriber -> subscriber.owed.add(number)));
    }

    /** Call it once the faults have ended. A live subscriber whose node has gone was told so by losing its connection. */
    void check(Inspector inspector) {
        assertThat(metItself).as("a new session was taken for an earlier one").isFalse();
        for (Subscriber subscriber : acknowledged) {
            if (subscriber.live == null || (subscriber.live.isConnected() && !closed.contains(subscriber.live))) {
                List<Integer> got =
                        subscriber.live == null ? inspector.messagesIn(subscriber.queue) : subscriber.received;
                assertThat(got).as("what an acknowledged subscription saw").doesNotHaveDuplicates();
                assertThat(got.containsAll(subscriber.owed))
                        .as("an acknowledged subscription saw %s of %s", got, subscriber.owed)
                        .isTrue();
            }
        }
    }
}
