package io.crossdock.stream.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Connector;
import io.crossdock.api.Connector.Arrival;
import io.crossdock.api.Digests;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.kit.BlockingLink;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * An inbound bridge's link to a Kafka cluster. Only one instance runs, so it assigns itself every partition. Its group
 * keeps the offsets. A copy is stored here with the messages, since Kafka expires an idle group's offsets.
 */
final class BridgeConsumer extends BlockingLink {
    private static final long CHECK_NANOS = Duration.ofSeconds(5).toNanos();

    private final Connector.InboundEvents inbound;
    private final Semaphore stored = new Semaphore(0);
    private final String source;
    private final Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();
    private @Nullable KafkaConsumer<byte[], byte[]> consumer;
    private long checkedNanos;
    private boolean silent;
    private boolean atGap;

    BridgeConsumer(Connector.Target target, Connector.InboundEvents events) {
        super(target, events);
        inbound = events;
        source = Digests.fingerprint(
                target.url(), target.remote(), target.options().get("group.id"));
    }

    /** A poll returns one record, since a count says nothing of the size that records have once they are inflated. */
    @Override
    protected void connect() {
        Map<String, Object> defaults = new HashMap<>();
        defaults.put("group.id", target.id());
        defaults.put("enable.auto.commit", false);
        defaults.put("allow.auto.create.topics", false);
        defaults.put("isolation.level", "read_committed");
        defaults.put("fetch.max.bytes", Connector.MAX_HELD_BYTES);
        defaults.put("max.poll.records", 1);
        Map<String, Object> config = BridgeClients.config(target, defaults);
        boolean fromEnd = "latest".equals(config.put(KafkaConnector.OFFSET_RESET, "none"));
        consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        assign(consumer, fromEnd);
    }

    /** Assigns any new partitions. The metadata request also detects an outage, which a poll never reports. */
    private void assign(KafkaConsumer<byte[], byte[]> from, boolean fromEnd) {
        Set<TopicPartition> partitions = from.partitionsFor(target.remote(), BridgeClients.PATIENCE).stream()
                .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                .collect(Collectors.toSet());
        if (partitions.isEmpty()) {
            throw Refusal.notFound("the other broker has no topic " + Text.quote(target.remote()));
        }
        Set<TopicPartition> added = new HashSet<>(partitions);
        added.removeAll(from.assignment());
        from.assign(partitions);
        Map<TopicPartition, Long> firsts = fromEnd
                ? from.endOffsets(partitions, BridgeClients.PATIENCE)
                : from.beginningOffsets(partitions, BridgeClients.PATIENCE);
        if (!added.isEmpty()) {
            Map<TopicPartition, OffsetAndMetadata> known = from.committed(added, BridgeClients.GROUP_PATIENCE);
            Map<String, String> remembered = inbound.remembered();
            for (TopicPartition partition : added) {
                OffsetAndMetadata inGroup = known.get(partition);
                String here = remembered.get(key(partition.partition()));
                from.seek(
                        partition,
                        inGroup != null
                                ? inGroup.offset()
                                : here != null ? Long.parseLong(here) : requireNonNull(firsts.get(partition)));
            }
            commit(from);
        }
        checkedNanos = System.nanoTime();
    }

    private String key(int partition) {
        return "offset/" + source + "/" + partition;
    }

    /** A broker that is slow or gone does not end the link, since the consumer reconnects by itself. */
    @Override
    protected void turn() throws InterruptedException {
        KafkaConsumer<byte[], byte[]> from = requireNonNull(consumer);
        if (atGap) {
            Thread.sleep(TURN_MILLIS);
            return;
        }
        try {
            if (silent || System.nanoTime() - checkedNanos > CHECK_NANOS) {
                assign(from, false);
                commit(from);
            }
            if (silent) {
                silent = false;
                events.heldUp(null);
            }
            fetch(from);
        } catch (TimeoutException e) {
            silent = true;
            events.heldUp("the other broker does not answer");
        }
    }

    /** Offsets are committed before the next fetch, so that no more than one fetch's records can ever come twice. */
    private void fetch(KafkaConsumer<byte[], byte[]> from) throws InterruptedException {
        int count = 0;
        boolean outOfRange = false;
        try {
            for (long sizeBytes = 0; count < target.window() && sizeBytes < Connector.MAX_HELD_BYTES; ) {
                ConsumerRecords<byte[], byte[]> records = from.poll(Duration.ofMillis(count == 0 ? TURN_MILLIS : 0));
                if (records.isEmpty()) {
                    break;
                }
                for (ConsumerRecord<byte[], byte[]> record : records) {
                    sizeBytes += pass(record);
                    count++;
                }
            }
        } catch (OffsetOutOfRangeException e) {
            outOfRange = true;
        }
        if (acquire(stored, count)) {
            commit(from);
            if (outOfRange) {
                reportGap(from);
            }
        }
    }

    private int pass(ConsumerRecord<byte[], byte[]> record) {
        Message message = BridgedRecords.read(record);
        inbound.received(Arrival.of(message, message.content().messageId() + "/" + record.timestamp(), stored::release)
                .at(key(record.partition()), record.offset() + 1));
        return message.sizeBytes();
    }

    /** The position may be past the last record, behind transaction markers whose removal is no gap. */
    private void commit(KafkaConsumer<byte[], byte[]> from) {
        Map<TopicPartition, OffsetAndMetadata> moved = new HashMap<>();
        for (TopicPartition partition : from.assignment()) {
            OffsetAndMetadata next = new OffsetAndMetadata(from.position(partition, BridgeClients.PATIENCE));
            if (!next.equals(committed.get(partition))) {
                moved.put(partition, next);
            }
        }
        if (!moved.isEmpty()) {
            from.commitSync(moved, BridgeClients.PATIENCE);
            committed.putAll(moved);
        }
    }

    /** A gap's id is the sum of the positions that are out of range, so accepting one gap accepts no later one. */
    private void reportGap(KafkaConsumer<byte[], byte[]> from) {
        Map<TopicPartition, Long> starts = from.beginningOffsets(from.assignment(), BridgeClients.PATIENCE);
        Map<TopicPartition, Long> ends = from.endOffsets(from.assignment(), BridgeClients.PATIENCE);
        List<TopicPartition> lost = from.assignment().stream()
                .filter(partition -> from.position(partition) < requireNonNull(starts.get(partition))
                        || from.position(partition) > requireNonNull(ends.get(partition)))
                .toList();
        if (lost.isEmpty()) {
            return;
        }
        TopicPartition first = lost.get(0);
        String what = "the source no longer has the records from offset " + from.position(first) + " of " + first
                + ", which now starts at " + starts.get(first)
                + (lost.size() > 1 ? ", and " + (lost.size() - 1) + " more partitions lack some" : "");
        atGap = !inbound.gap(lost.stream().mapToLong(from::position).sum(), what);
        if (!atGap) {
            lost.forEach(partition -> from.seek(partition, requireNonNull(starts.get(partition))));
        }
    }

    @Override
    protected void disconnect() {
        if (consumer != null) {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
