package io.crossdock.stream.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.codec.Stored;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * A group's position in one partition. It is stored in the state group {@code group/ID} under {@code
 * offset/TOPIC/PARTITION}, as three big-endian longs (the offset, the log's id, the time of the commit) and then the
 * client's metadata in UTF-8. It is valid only for the log with that id, and not for a later one of the same name.
 * The time is negated if a mirror copied the position from its source.
 */
public record CommittedOffset(TopicPartition partition, long offset, long logId, long commitMillis, String metadata) {
    public static final String PREFIX = "offset/";

    public static String key(TopicPartition partition) {
        return PREFIX + partition.topic() + "/" + partition.partition();
    }

    public byte[] value() {
        return Stored.encode(out ->
                out.writeLong(offset).writeLong(logId).writeLong(commitMillis).writeCharSequence(metadata, UTF_8));
    }

    public static CommittedOffset read(String topic, String partition, byte[] value) {
        ByteBuf in = Unpooled.wrappedBuffer(value);
        TopicPartition at = new TopicPartition(topic, Integer.parseInt(partition));
        return new CommittedOffset(at, in.readLong(), in.readLong(), in.readLong(), in.toString(UTF_8));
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
