package io.crossdock.core.engine.log;

import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.store.PartitionId;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;

/** The offset from which a fetch reads one partition, and roughly how many bytes it wants. */
public record Wanted(PartitionId partition, long offset, int maxBytes) {
    /** Where a fetch goes on after this batch. */
    public static long offsetAfter(ByteBuffer batch) {
        return new RecordBatch(Unpooled.wrappedBuffer(batch)).nextOffset();
    }
}
