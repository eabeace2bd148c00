package io.crossdock.cluster.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.ShardService;
import io.crossdock.api.StateChange;
import io.crossdock.api.Transaction;
import io.crossdock.cluster.incarnation.Incarnation;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Counters in stored state, which only the holder of a lock or a shard's service raises. Each step reads the counter, and in one
 * transaction stores the next value and sends it to a queue, mostly on another shard. If two ever act as the holder at once, or
 * one reads before its predecessor's transaction is finished, that queue gets a value twice.
 */
final class Counters {
    private static final String SERVICE = "counters";
    private static final List<String> LOCKED = List.of("x", "y");
    private static final String QUEUE_PREFIX = "values-of-";

    private final Map<String, Integer> highestConfirmed = new TreeMap<>();

    private static List<String> names() {
        return Stream.concat(
                        LOCKED.stream(),
                        IntStream.range(0, SimulatedProcess.SHARDS).mapToObj(Counters::ofService))
                .toList();
    }

    private static String ofService(int shard) {
        return "service-" + shard;
    }

    Future<?> define(Session session) {
        return Calls.map(names(), name -> session.queues().define(QueueSpec.named(QUEUE_PREFIX + name)));
    }

    private static Future<Integer> read(Session session, String name) {
        return session.state()
                .read(name)
                .map(stored -> stored.isEmpty()
                        ? 0
                        : ByteBuffer.wrap(stored.get("value")).getInt());
    }

    private Future<Void> store(Session session, String name, int value, boolean inGroup) {
        Transaction transaction = session.begin();
        transaction.publish(SimulatedClient.message("queue://" + QUEUE_PREFIX + name, value));
        transaction.change(StateChange.put(
                name, "value", ByteBuffer.allocate(Integer.BYTES).putInt(value).array()));
        return (inGroup ? transaction.commitInGroup() : transaction.commit())
                .onSuccess(stored -> highestConfirmed.merge(name, value, Math::max))
                .mapEmpty();
    }

    /** The client is a new one, which closes afterwards and so releases the lock, as a connection does. */
    Future<Void> raiseUnderLock(SimulatedClient client, Random random) {
        String name = LOCKED.get(random.nextInt(LOCKED.size()));
        boolean takesOver = random.nextBoolean();
        boolean inGroup = random.nextBoolean();
        return client.ask(() -> client.session
                .lock(name, takesOver, () -> {})
                .compose(lock -> read(client.session, name))
                .compose(value -> store(client.session, name, value + 1, inGroup))
                .onComplete(ended -> client.session.close()));
    }

    Future<byte[]> raiseByService(SimulatedClient client, int shard) {
        return client.ask(() -> client.incarnation.callService(client.session.loop(), 0, SERVICE, shard, new byte[0]));
    }

    void serve(SimulatedProcess process, Incarnation incarnation) {
        incarnation
                .node()
                .services(0)
                .add(
                        SERVICE,
                        shard -> new Service(
                                new SimulatedClient(process, incarnation, process.first(), 0).session,
                                ofService(shard)));
    }

    /** It keeps its counter in memory, as a coordinator keeps its groups, and so cannot go on after a step whose outcome is unknown. */
    private final class Service implements ShardService {
        private final Session session;
        private final String name;
        private Future<?> last = Future.succeededFuture();
        private int value;
        private boolean inDoubt;

        Service(Session session, String name) {
            this.session = session;
            this.name = name;
        }

        @Override
        public Future<Void> start() {
            return read(session, name).onSuccess(stored -> value = stored).mapEmpty();
        }

        @Override
        public Future<byte[]> answer(byte[] request) {
            Future<byte[]> raised = last.transform(earlier -> inDoubt
                            ? Future.failedFuture(Refusal.unavailable("the last step is in doubt"))
                            : store(session, name, value + 1, true))
                    .andThen(result -> {
                        value += result.succeeded() ? 1 : 0;
                        inDoubt |=
                                result.failed() && Refusal.from(result.cause()).reason() == Reason.UNAVAILABLE;
                    })
                    .map(request);
            last = raised;
            return raised;
        }

        @Override
        public Future<Void> stop() {
            return last.transform(ended -> session.close());
        }
    }

    /** Call it once the faults and the other sessions have ended. */
    void check(Inspector inspector) {
        for (String name : names()) {
            if (LOCKED.contains(name)) {
                inspector.await("a lock is free", session -> session.exclusively(name, Future::succeededFuture));
            }
            int value = inspector.await("a counter can be read", session -> read(session, name));
            assertThat(value).as("the counter %s", name).isGreaterThanOrEqualTo(highestConfirmed.getOrDefault(name, 0));
            assertThat(inspector.messagesIn(QUEUE_PREFIX + name))
                    .as("the values of the counter %s", name)
                    .containsExactlyInAnyOrderElementsOf(
                            IntStream.rangeClosed(1, value).boxed().toList());
        }
    }
}
