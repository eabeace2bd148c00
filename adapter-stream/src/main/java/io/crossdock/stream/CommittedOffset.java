package io.crossdock.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * A group's position in one partition. It is stored in the state group {@code group/ID} under {@code
 * offset/TOPIC/PARTITION}, as three big-endian longs (the offset, the log's id, the time of the commit) and then the
 * client's metadata in UTF-8. It holds only for the log with that id, and not for a later one of the same name.
 */
record CommittedOffset(TopicPartition partition, long offset, long logId, long commitMillis, String metadata) {
    static final String PREFIX = "offset/";
    private static final int MAX_METADATA_CHARS = 4_096;

    /** Throws unless the partition exists and the client may read it. */
    static CommittedOffset of(Call call, String topic, int partition, long offset, @Nullable String metadata) {
        LogRef log = call.log(topic, partition);
        call.partitions().checkRead(log);
        if (metadata != null && metadata.length() > MAX_METADATA_CHARS) {
            throw Errors.OFFSET_METADATA_TOO_LARGE.exception();
        }
        return new CommittedOffset(
                new TopicPartition(topic, partition),
                offset,
                log.id(),
                call.session().loop().nowMillis(),
                Objects.requireNonNullElse(metadata, ""));
    }

    static String key(TopicPartition partition) {
        return PREFIX + partition.topic() + "/" + partition.partition();
    }

    byte[] value() {
        return Stored.encode(out ->
                out.writeLong(offset).writeLong(logId).writeLong(commitMillis).writeCharSequence(metadata, UTF_8));
    }

    static CommittedOffset read(String topic, String partition, byte[] value) {
        ByteBuf in = Unpooled.wrappedBuffer(value);
        return new CommittedOffset(
                new TopicPartition(topic, Integer.parseInt(partition)),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.toString(UTF_8));
    }

    static List<CommittedOffset> readAll(Map<String, byte[]> group) {
        List<CommittedOffset> offsets = new ArrayList<>();
        Stored.each(group, PREFIX, (name, value) -> {
            String[] parts = name.split("/", 2);
            offsets.add(read(parts[0], parts[1], value));
        });
        return offsets;
    }

    boolean isCurrent(Partitions partitions) {
        LogRef log = partitions.find(partition.topic());
        return log != null && log.id() == logId;
    }
}
