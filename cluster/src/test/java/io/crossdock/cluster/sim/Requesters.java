package io.crossdock.cluster.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;

/** Holds the cluster to its promise that a generated queue takes replies from every node while its owner is there, and then goes. */
final class Requesters {
    private static final String PREFIX = "$temp-replies-";

    private static final class Requester {
        final SimulatedClient client;
        final String queue;
        final Set<Integer> owed = new TreeSet<>();
        boolean saidToBeGone;

        Requester(SimulatedClient client, String queue) {
            this.client = client;
            this.queue = queue;
        }
    }

    private final Random random;
    private final List<Requester> acknowledged = new ArrayList<>();
    private int lastNumber;

    Requesters(Random random) {
        this.random = random;
    }

    Future<String> generate(SimulatedClient client) {
        QueueSpec spec =
                QueueSpec.named(PREFIX).withKind(QueueSpec.Kind.TEMPORARY).withScope(QueueSpec.Scope.GENERATED);
        UUID id = new UUID(random.nextLong(), random.nextLong());
        return client.ask(() -> client.session.queues().generate(spec, id))
                .onSuccess(queue -> acknowledged.add(new Requester(client, queue)));
    }

    void reply(SimulatedClient client) {
        if (acknowledged.isEmpty()) {
            return;
        }
        Requester requester = acknowledged.get(random.nextInt(acknowledged.size()));
        int number = ++lastNumber;
        client.ask(() -> client.session.publish(SimulatedClient.message("queue://" + requester.queue, number)))
                .onSuccess(stored -> requester.owed.add(number))
                .onFailure(failure ->
                        requester.saidToBeGone |= Refusal.from(failure).reason() == Reason.NOT_FOUND);
    }

    /** Call it once the faults have ended, with the clients that are still open. */
    void check(Inspector inspector, List<SimulatedClient> open) {
        for (Requester requester : acknowledged) {
            if (requester.client.isConnected() && open.contains(requester.client)) {
                assertThat(requester.saidToBeGone)
                        .as("a queue in use was said to be gone")
                        .isFalse();
                List<Integer> got = inspector.messagesIn(requester.queue);
                assertThat(got).doesNotHaveDuplicates();
                assertThat(got.containsAll(requester.owed))
                        .as("a requester has %s of %s", got, requester.owed)
                        .isTrue();
            }
        }
    }

    /** Call it once every client has closed. It finds those too whose owners were never told that they were made. */
    void awaitNone(Inspector inspector) {
        inspector.awaitNoQueue(PREFIX);
    }
}
