package io.crossdock.core.log;

import io.crossdock.core.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** What is stored of a shard's log partitions. */
public final class LogStates {
    private final Map<PartitionId, Partition> partitions = new HashMap<>();
    private final SegmentFiles files;

    public LogStates(SegmentFiles files) {
        this.files = files;
    }

    /** A partition without records is empty. */
    Partition get(PartitionId id) {
        Partition partition = partitions.get(id);
        return partition != null ? partition : new Partition();
    }

    Map<PartitionId, Partition> all() {
        return partitions;
    }

    public void apply(LogChange change) {
        if (change instanceof LogChange.Appended append) {
            partitions
                    .computeIfAbsent(append.partition(), unused -> new Partition())
                    .append(append, files);
        } else if (change instanceof LogChange.Trimmed trimmed) {
            get(trimmed.partition()).trim(trimmed.startOffset(), files);
        } else if (change instanceof LogChange.Begun begun) {
            partitions
                    .computeIfAbsent(begun.partition(), unused -> new Partition())
                    .producers
                    .begin(begun.producerId(), begun.epoch(), begun.nowMillis());
        } else if (change instanceof LogChange.ProducersExpired expired) {
            get(expired.partition()).producers.forgetIdleSince(expired.idleSinceMillis());
        } else if (change instanceof LogChange.Rewritten rewritten) {
            get(rewritten.partition()).replace(rewritten.segment(), files);
        } else if (change instanceof LogChange.Cleaned cleaned) {
            get(cleaned.partition()).cleaning.apply(cleaned);
        } else if (change instanceof LogChange.Dropped dropped) {
            partitions.forEach((id, partition) -> {
                if (id.logId() == dropped.logId()) {
                    partition.trim(partition.endOffset, files);
                }
            });
            partitions.keySet().removeIf(id -> id.logId() == dropped.logId());
        }
    }

    /** Blocks. Checks the files against the recovered state. */
    public void recovered() throws IOException {
        files.recovered(partitions.values().stream()
                .flatMap(partition -> partition.segments.values().stream())
                .toList());
    }

    public void write(ByteBuf out) {
        Binary.writeAll(out, partitions.entrySet(), partition -> {
            partition.getKey().write(out);
            partition.getValue().write(out);
        });
    }

    public void read(ByteBuf in) {
        Binary.repeat(
                in,
                () -> partitions
                        .computeIfAbsent(PartitionId.read(in), unused -> new Partition())
                        .read(in));
    }
}
