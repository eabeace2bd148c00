package io.crossdock.cluster.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.core.sim.Accounts;
import io.crossdock.core.sim.Accounts.Change;
import io.crossdock.core.sim.Accounts.Copy;
import io.crossdock.core.sim.SimulatedNode;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Publishes, consumers and transactions on queues and a log, with the accounts of what their clients were told. */
final class MessageTraffic {
    static final List<String> QUEUES = List.of("a", "b", "c");
    static final String LOG = "log";

    /** Subscribes to the log's home topic, so that a pump on the log's owner fills it. */
    static final String HOME = "home";

    /** These are resident, so that they move with their slots. Only topics reach them. */
    private static final List<String> SESSIONS = List.of("$x", "$yy", "$zzz");

    private static final List<String> ALL =
            Stream.concat(QUEUES.stream(), SESSIONS.stream()).toList();
    private static final int PARTITIONS = 2;

    private record Held(SimulatedClient client, Copy copy, Delivery delivery) {}

    private final Random random;
    private final Accounts accounts = new Accounts();
    private final List<Held> held = new ArrayList<>();

    /** The client that sent each message whose confirmation gives it a place in that client's order. */
    private final Map<Integer, Integer> ordered = new HashMap<>();

    private int lastNumber;

    MessageTraffic(Random random) {
        this.random = random;
    }

    Future<?> define(Session session) {
        List<Subscription> everything = List.of(Subscription.of(TopicFilter.parse("t/#")));
        List<Future<?>> all = new ArrayList<>();
        QUEUES.forEach(name -> all.add(session.queues()
                .define(QueueSpec.named(name)
                        .with(QueueSettings.MAX_DELIVERIES, 1_000)
                        .withSubscriptions(everything))));
        all.add(session.queues()
                .define(QueueSpec.named(HOME).withSubscriptions(List.of(Subscription.of(TopicFilter.parse(LOG))))));
        SESSIONS.forEach(name -> all.add(session.queues()
                .define(QueueSpec.named(name)
                        .withKind(QueueSpec.Kind.SUBSCRIPTION)
                        .withScope(QueueSpec.Scope.SESSION)
                        .with(QueueSettings.MAX_DELIVERIES, 0)
                        .withSubscriptions(everything))));
        all.add(session.logs().define(LogSpec.named(LOG).with(LogSettings.PARTITIONS, PARTITIONS)));
        return Future.all(all);
    }

    private Message newMessage(List<Copy> copies) {
        int number = ++lastNumber;
        int target = random.nextInt(QUEUES.size() + 2);
        List<String> places = target < QUEUES.size()
                ? List.of(QUEUES.get(target))
                : target == QUEUES.size() ? ALL : List.of(LOG, HOME);
        places.forEach(place -> copies.add(new Copy(place, String.valueOf(number))));
        String address = places.size() == 1
                ? "queue://" + places.get(0)
                : places.contains(LOG) ? "log://" + LOG : "topic://t/" + number;
        return SimulatedClient.message(address, number);
    }

    void publish(SimulatedClient client) {
        List<Copy> copies = new ArrayList<>();
        Message message = newMessage(copies);
        accounts.sent(copies);
        client.ask(() -> client.session.publish(message)).onSuccess(stored -> {
            accounts.acknowledged(copies);
            ordered.put(SimulatedClient.number(message), client.number);
        });
    }

    void consume(SimulatedClient client) {
        String queue = ALL.get(random.nextInt(ALL.size()));
        int[] credit = {1 + random.nextInt(4)};
        Receiver receiver = new Receiver() {
            @Override
            public void deliver(Delivery delivery, Message message) {
                Copy copy = new Copy(queue, SimulatedNode.body(message));
                assertThat(credit[0]--).as("credit").isPositive();
                accounts.deliveredPerhapsLate(copy);
                held.add(new Held(client, copy, delivery));
            }

            @Override
            public void ended(Refusal why) {}
        };
        client.ask(() -> client.session
                .queues()
                .consume(queue, ConsumerOptions.DEFAULT, receiver)
                .onSuccess(consumer -> consumer.grant(credit[0])));
    }

    private Held takeHeld() {
        held.removeIf(one -> !one.client().isConnected());
        return held.isEmpty() ? null : held.remove(random.nextInt(held.size()));
    }

    void settle() {
        Held one = takeHeld();
        if (one == null) {
            return;
        }
        if (random.nextInt(3) == 0) {
            one.client().ask(() -> one.delivery().settleAndConfirm(Settlement.REQUEUE));
            return;
        }
        Change change = new Change(List.of(), List.of(one.copy()));
        accounts.requested(change);
        one.client()
                .ask(() -> one.delivery().settleAndConfirm(Settlement.ACCEPT))
                .onSuccess(done -> accounts.confirmed(change));
    }

    /** It accepts a delivery too if there is one, and is then that consumer's transaction. */
    void transact(SimulatedClient otherwise) {
        Held one = random.nextBoolean() ? takeHeld() : null;
        SimulatedClient client = one == null ? otherwise : one.client();
        List<Copy> sends = new ArrayList<>();
        List<Message> messages = Stream.generate(() -> newMessage(sends))
                .limit(1 + random.nextInt(3))
                .toList();
        Change change = new Change(sends, one == null ? List.of() : List.of(one.copy()));
        accounts.requested(change);
        client.ask(() -> {
                    Transaction transaction = client.session.begin();
                    messages.forEach(transaction::publish);
                    if (one != null) {
                        transaction.settle(one.delivery(), Settlement.ACCEPT);
                    }
                    return transaction.commit();
                })
                .onSuccess(stored -> {
                    accounts.confirmed(change);
                    messages.forEach(message -> ordered.put(SimulatedClient.number(message), client.number));
                })
                .onFailure(failure -> {
                    if (Refusal.from(failure).reason() != Reason.UNAVAILABLE) {
                        accounts.rolledBack(change);
                    }
                });
    }

    /** Call it once the faults and the other sessions have ended. */
    void check(Inspector inspector) {
        List<Copy> found = new ArrayList<>();
        List<Integer> records = new ArrayList<>();
        for (int partition = 0; partition < PARTITIONS; partition++) {
            List<Integer> stored = inspector.recordsIn(LOG, partition);
            records.addAll(stored);
            note(LOG, stored, found);
        }
        inspector.awaitDepth(HOME, records.size());
        List<Integer> republished = inspector.messagesIn(HOME);
        assertThat(republished).as("what the home topic carried").containsExactlyInAnyOrderElementsOf(records);
        republished.forEach(number -> found.add(new Copy(HOME, String.valueOf(number))));
        Map<String, List<Integer>> byQueue = new TreeMap<>();
        ALL.forEach(queue -> byQueue.put(queue, inspector.messagesIn(queue)));
        byQueue.forEach((queue, stored) -> note(queue, stored, found));
        accounts.check(found, 0);
        byQueue.forEach(inspector::awaitDelivery);
    }

    private void note(String place, List<Integer> stored, List<Copy> found) {
        Map<Integer, Integer> latest = new HashMap<>();
        for (int number : stored) {
            found.add(new Copy(place, String.valueOf(number)));
            Integer before = ordered.containsKey(number) ? latest.put(ordered.get(number), number) : null;
            assertThat(before == null || before <= number)
                    .as("the order of %s in %s", stored, place)
                    .isTrue();
        }
    }
}
