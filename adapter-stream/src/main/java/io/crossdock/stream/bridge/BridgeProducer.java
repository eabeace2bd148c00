package io.crossdock.stream.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import io.crossdock.api.kit.BlockingLink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * An outbound bridge's link to a Kafka cluster. Kafka refuses a whole batch for one bad record, so each round sends at
 * most one batch to each partition. Failed records are resent one by one, before later ones can overtake them.
 */
final class BridgeProducer extends BlockingLink {
    private static final int ROUND_BYTES = 128 << 10;
    private static final long CHECK_MILLIS = 2_000;

    private final AdapterHost host;
    private @Nullable KafkaProducer<byte[], byte[]> producer;
    private volatile @Nullable Admin admin;

    BridgeProducer(AdapterHost host, Connector.Target target, Connector.Events events) {
        super(target, events);
        this.host = host;
    }

    /** One producer retries for ever, since only it can de-duplicate its own retries. Core bounds what it buffers. */
    @Override
    protected void connect() {
        Map<String, Object> defaults = new HashMap<>();
        defaults.put("max.block.ms", BridgeClients.PATIENCE.toMillis());
        defaults.put("batch.size", ROUND_BYTES);
        defaults.put("linger.ms", 1_000);
        defaults.put("delivery.timeout.ms", Integer.MAX_VALUE);
        defaults.put("max.request.size", Integer.MAX_VALUE);
        defaults.put("buffer.memory", (long) Integer.MAX_VALUE);
        producer = new KafkaProducer<>(
                BridgeClients.config(target, defaults), new ByteArraySerializer(), new ByteArraySerializer());
        producer.partitionsFor(target.remote());
        admin = Admin.create(BridgeClients.config(target, Map.of()));
        watch();
    }

    /** A producer never reports an outage, so an admin client polls the cluster. */
    private void watch() {
        host.vertx().setTimer(CHECK_MILLIS, timer -> {
            if (!isClosing()) {
                DescribeClusterOptions options =
                        new DescribeClusterOptions().timeoutMs((int) BridgeClients.PATIENCE.toMillis());
                requireNonNull(admin).describeCluster(options).nodes().whenComplete((nodes, failure) -> {
                    events.heldUp(failure instanceof TimeoutException ? "the other broker does not answer" : null);
                    watch();
                });
            }
        });
    }

    @Override
    protected void turn() throws Exception {
        List<Outgoing> round = takeOutgoing(ROUND_BYTES);
        for (Outgoing again : send(round)) {
            send(List.of(again));
        }
    }

    /** Returns the messages to resend one by one. If a message fails when it is sent alone, that failure is final. */
    private List<Outgoing> send(List<Outgoing> round) throws Exception {
        KafkaProducer<byte[], byte[]> to = requireNonNull(producer);
        List<Future<RecordMetadata>> results = new ArrayList<>();
        if (!round.isEmpty()) {
            interruptibly(() -> {
                round.forEach(next -> results.add(to.send(BridgedRecords.write(target.remote(), next.message()))));
                to.flush();
            });
        }
        List<Outgoing> failed = new ArrayList<>();
        for (int i = 0; i < round.size(); i++) {
            try {
                results.get(i).get();
                round.get(i).confirmed().tryComplete();
            } catch (ExecutionException e) {
                if (round.size() > 1) {
                    failed.add(round.get(i));
                } else {
                    round.get(i).confirmed().tryFail(explained(requireNonNull(e.getCause())));
                }
            }
        }
        return failed;
    }

    private static Throwable explained(Throwable failure) {
        String text = "the other broker refused a message: " + failure.getMessage();
        if (failure instanceof RecordTooLargeException || failure instanceof RecordBatchTooLargeException) {
            return Refusal.tooLarge(text);
        }
        if (failure instanceof InvalidRecordException || failure instanceof InvalidTimestampException) {
            return Refusal.invalid(text);
        }
        return failure instanceof TopicAuthorizationException ? Refusal.forbidden(text) : failure;
    }

    @Override
    protected void disconnect() {
        try {
            if (producer != null) {
                producer.close(Duration.ZERO);
            }
        } finally {
            Admin open = admin;
            if (open != null) {
                open.close(Duration.ZERO);
            }
        }
    }
}
