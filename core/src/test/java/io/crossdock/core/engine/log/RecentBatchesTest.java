package io.crossdock.core.engine.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.store.PartitionId;
import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;

class RecentBatchesTest {
    private final RecentBatches recent = new RecentBatches();
    private final PartitionId partition = new PartitionId(1, 0);

    @Test
    void aBatchOutlivesOneAgeingAndNotTwo() {
        assertThat(recent.from(partition, 0)).isEmpty();
        add(0, 100);
        recent.age();
        add(1, 100);
        assertThat(recent.from(partition, 0)).hasSize(2);

        recent.age();
        assertThat(recent.from(partition, 0)).isEmpty();
        assertThat(recent.from(partition, 1)).hasSize(1);

        recent.age();
        assertThat(recent.from(partition, 1)).isEmpty();
    }

    @Test
    void batchesThatWereCrowdedOutDoNotAgeThoseAfterThem() {
        assertThat(recent.from(partition, 0)).isEmpty();
        add(0, 4 << 20);
        recent.age();
        add(1, 4 << 20);
        assertThat(recent.from(partition, 0)).isEmpty();

        recent.age();
        assertThat(recent.from(partition, 1)).hasSize(1);
    }

    private void add(long offset, int sizeBytes) {
        recent.add(partition, new RecordBatch(Unpooled.buffer(sizeBytes).setLong(0, offset)));
    }
}
