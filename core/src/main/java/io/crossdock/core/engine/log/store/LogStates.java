package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.OpenFile;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** What is stored of a shard's log partitions. */
public final class LogStates {
    private final Map<PartitionId, Partition> partitions = new HashMap<>();
    private final SegmentFiles files;

    /** The file that is being drafted, or none. */
    private String draftName = "";

    private long draftBytes;
    private Consumer<String> released = key -> {};
    private long copies;

    public LogStates(SegmentFiles files) {
        this.files = files;
    }

    /** A partition without records is empty. */
    public Partition get(PartitionId id) {
        Partition partition = partitions.get(id);
        return partition != null ? partition : new Partition();
    }

    public Map<PartitionId, Partition> all() {
        return partitions;
    }

    /** Zero if there is no log. */
    public long highestId() {
        return partitions.keySet().stream().mapToLong(PartitionId::logId).max().orElse(0);
    }

    public void apply(LogChange change) {
        if (change instanceof LogChange.Appended append) {
            getOrAdd(append.partition()).append(append, files);
        } else if (change instanceof LogChange.Trimmed trimmed) {
            getOrAdd(trimmed.partition()).trim(trimmed.startOffset(), files, released);
        } else if (change instanceof LogChange.Uploaded uploaded) {
            get(uploaded.partition()).uploaded(uploaded.fileName(), uploaded.object(), released);
        } else if (change instanceof LogChange.Evicted evicted) {
            get(evicted.partition()).evict(evicted.offset(), files);
        } else if (change instanceof LogChange.Begun begun) {
            getOrAdd(begun.partition()).producers.begin(begun.producerId(), begun.epoch(), begun.nowMillis());
        } else if (change instanceof LogChange.ProducersExpired expired) {
            get(expired.partition()).producers.forgetIdleSince(expired.idleSinceMillis());
        } else if (change instanceof LogChange.Drafted drafted) {
            draft(drafted);
        } else if (change instanceof LogChange.Rewritten rewritten) {
            draftName = "";
            get(rewritten.partition()).replace(rewritten.segment(), files);
        } else if (change instanceof LogChange.Cleaned cleaned) {
            get(cleaned.partition()).cleaning.apply(cleaned);
        } else if (change instanceof LogChange.Dropped dropped) {
            partitions.forEach((id, partition) -> {
                if (id.logId() == dropped.logId()) {
                    partition.trim(partition.endOffset, files, released);
                }
            });
            partitions.keySet().removeIf(id -> id.logId() == dropped.logId());
        }
    }

    private Partition getOrAdd(PartitionId id) {
        return partitions.computeIfAbsent(id, unused -> new Partition());
    }

    private void draft(LogChange.Drafted part) {
        if (part.position() == 0 && !draftName.isEmpty()) {
            files.delete(draftName);
        }
        draftName = part.fileName();
        draftBytes = part.position() + part.bytes().readableBytes();
        files.write(draftName, part.position(), part.bytes());
    }

    /** Blocks. Checks the files against the recovered state. */
    public void recovered() throws IOException {
        files.recovered(fileSizes());
    }

    /** The listener gets the key of each object that a committed record has made unnecessary. */
    public void onRelease(Consumer<String> listener) {
        released = listener;
    }

    /** How often the files have been opened for a copy since they were recovered. */
    public long copies() {
        return copies;
    }

    public Future<List<OpenFile>> openFiles() {
        copies++;
        return files.open(fileSizes());
    }

    private Map<String, Long> fileSizes() {
        Map<String, Long> sizes = new HashMap<>();
        partitions.values().stream()
                .flatMap(partition -> partition.segments.values().stream())
                .forEach(segment -> sizes.put(segment.fileName(), segment.sizeBytes()));
        if (!draftName.isEmpty()) {
            sizes.put(draftName, draftBytes);
        }
        return sizes;
    }

    public void write(ByteBuf out) {
        Binary.writeText(out, draftName);
        Binary.writeNumber(out, draftBytes);
        Binary.writeAll(out, partitions.entrySet(), partition -> {
            partition.getKey().write(out);
            partition.getValue().write(out);
        });
    }

    public void read(ByteBuf in) {
        draftName = Binary.readText(in);
        draftBytes = Binary.readNumber(in);
        Binary.repeat(in, () -> getOrAdd(PartitionId.read(in)).read(in));
    }
}
