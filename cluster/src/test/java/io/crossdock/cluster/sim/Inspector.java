package io.crossdock.cluster.sim;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Reads what a healthy cluster holds, through one session. Every question must be answered, and without a refusal. */
final class Inspector {
    private final World world;
    private final SimulatedClient client;

    Inspector(World world, SimulatedClient client) {
        this.world = world;
        this.client = client;
    }

    <T> T await(String what, Function<Session, Future<T>> question) {
        Future<T> answer = client.ask(() -> question.apply(client.session));
        world.advanceUntil(what, answer::isComplete);
        if (answer.failed()) {
            throw new AssertionError("it was refused that " + what, answer.cause());
        }
        return answer.result();
    }

    List<Integer> messagesIn(String queue) {
        return await(queue + " is browsed", session -> session.queues().browse(queue, -1, 1_000, null)).stream()
                .map(queued -> SimulatedClient.number(queued.message()))
                .toList();
    }

    List<Integer> recordsIn(String log, int partition) {
        LogQuery query = LogQuery.of(log, LogStart.EARLIEST).withPartition(partition);
        return await(log + " is read", session -> session.logs().read(query, 1_000)).records().stream()
                .map(record -> SimulatedClient.number(record.message()))
                .toList();
    }

    void awaitNoQueue(String part) {
        world.advanceUntil(
                "every queue " + part + " has gone",
                () -> await("queues are found", session -> session.queues().search("", part, 1))
                        .isEmpty());
    }

    void awaitMoves() {
        world.advanceUntil(
                "every move has ended",
                () -> await(
                                "the moves are shown",
                                session -> AdminSession.of(session).shards().progress())
                        .done());
    }

    void awaitDepth(String queue, int messages) {
        world.advanceUntil(
                queue + " holds " + messages + " messages",
                () -> messagesIn(queue).size() >= messages);
    }

    /** No message may stay held by a consumer or a transaction that has ended. */
    void awaitDelivery(String queue, List<Integer> stored) {
        Set<Integer> received = new HashSet<>();
        Receiver receiver = new Receiver() {
            @Override
            public void deliver(Delivery delivery, Message message) {
                received.add(SimulatedClient.number(message));
            }

            @Override
            public void ended(Refusal why) {}
        };
        await(
                "a consumer attaches",
                session -> session.queues()
                        .consume(queue, ConsumerOptions.DEFAULT, receiver)
                        .onSuccess(consumer -> consumer.grant(1_000)));
        world.advanceUntil(queue + " has delivered all that it holds", () -> received.containsAll(stored));
    }
}
