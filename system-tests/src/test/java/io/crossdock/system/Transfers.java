package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.qpid.jms.JmsConnectionFactory;

/**
 * A JMS client on each of three nodes, committing transactions without pause. Each transaction takes a token from one
 * queue and puts it in the next, and adds an entry to every ledger. The queues lie on different shards.
 */
final class Transfers implements AutoCloseable {
    private static final int CLIENTS = 3;
    private static final int QUEUES = 4;

    private final AtomicIntegerArray committed = new AtomicIntegerArray(CLIENTS);
    private final AtomicBoolean wanted = new AtomicBoolean(true);
    private final List<CompletableFuture<Void>> clients = new ArrayList<>();

    Transfers(NodeProcesses nodes) throws Exception {
        for (int client = 0; client < CLIENTS; client++) {
            List<Integer> shards = new ArrayList<>();
            for (int queue = 0; queue < QUEUES; queue++) {
                nodes.rest(0, "PUT", "/v1/queues/" + name("pocket", client, queue), "");
                shards.add(nodes.rest(0, "PUT", "/v1/queues/" + name("ledger", client, queue), "")
                        .getJsonObject("status")
                        .getInteger("shard"));
            }
            assertThat(shards.stream().distinct()).hasSizeGreaterThan(1);
            nodes.rest(0, "POST", "/v1/queues/" + name("pocket", client, 0) + "/messages", "token");
            int own = client;
            clients.add(CompletableFuture.runAsync(() -> run(nodes.host(own), own), task -> new Thread(task).start()));
        }
    }

    private static String name(String kind, int client, int queue) {
        return kind + "-" + client + "-" + queue % QUEUES;
    }

    private void run(String host, int client) {
        try (JMSContext jms =
                new JmsConnectionFactory("amqp://" + host + ":5672").createContext(JMSContext.SESSION_TRANSACTED)) {
            List<JMSConsumer> pockets = IntStream.range(0, QUEUES)
                    .mapToObj(queue -> jms.createConsumer(jms.createQueue(name("pocket", client, queue))))
                    .toList();
            for (int turn = 0; wanted.get(); turn++) {
                assertThat(pockets.get(turn % QUEUES).receive(Program.PATIENCE.toMillis()))
                        .isNotNull();
                jms.createProducer().send(jms.createQueue(name("pocket", client, turn + 1)), "token");
                for (int queue = 0; queue < QUEUES; queue++) {
                    jms.createProducer().send(jms.createQueue(name("ledger", client, queue)), "entry");
                }
                jms.commit();
                committed.incrementAndGet(client);
            }
        }
    }

    /** Waits until every client has committed some more, and returns how many transactions each has then. */
    List<Integer> awaitMore() {
        List<Integer> before = counts();
        Program.awaitUntil(() -> clients.stream().anyMatch(CompletableFuture::isDone)
                || IntStream.range(0, CLIENTS).allMatch(client -> committed.get(client) > before.get(client) + 2));
        clients.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
        return counts();
    }

    private List<Integer> counts() {
        return IntStream.range(0, CLIENTS).mapToObj(committed::get).toList();
    }

    /** Checks that a broker has the acknowledged transactions, and every transaction whole or not at all. */
    static void assertWhole(ToLongFunction<String> depth, List<Integer> acknowledged) {
        for (int client = 0; client < CLIENTS; client++) {
            long turns = depth.applyAsLong(name("ledger", client, 0));
            assertThat(turns).isGreaterThanOrEqualTo(acknowledged.get(client));
            for (int queue = 0; queue < QUEUES; queue++) {
                String ledger = name("ledger", client, queue);
                String pocket = name("pocket", client, queue);
                assertThat(depth.applyAsLong(ledger)).as(ledger).isEqualTo(turns);
                assertThat(depth.applyAsLong(pocket)).as(pocket).isEqualTo(turns % QUEUES == queue ? 1 : 0);
            }
        }
    }

    @Override
    public void close() {
        wanted.set(false);
        clients.forEach(CompletableFuture::join);
    }
}
