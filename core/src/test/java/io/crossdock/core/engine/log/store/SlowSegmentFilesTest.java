package io.crossdock.core.engine.log.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.memory.Heap;
import io.crossdock.core.sim.Scheduler;
import io.crossdock.core.sim.SimulatedDisk;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlowSegmentFilesTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSlowDiskHoldsBackASingleNodesPublishersButOnlyTheReplicaOfACluster(boolean replicated) throws IOException {
        Scheduler scheduler = new Scheduler(new Random(1), 0);
        SimulatedDisk disk = new SimulatedDisk();
        Pressure pressure = new Pressure();
        Workers workers = new Workers(scheduler.newThread(), scheduler.newThread(), scheduler.newThread());
        disk.createFolder("logs");
        SegmentFiles files = new SegmentFiles(
                disk, "logs", scheduler.newLoop(), workers, new FreeSpace(disk, pressure, 0, 0), pressure, () -> {});
        if (replicated) {
            files.leavePacingToOwner();
        }
        files.recovered(Map.of());

        ByteBuf batch = Unpooled.wrappedBuffer(new byte[(int) Heap.idleBufferBytes()]);
        for (int i = 0; i < 17; i++) {
            files.write("0.log", 0, batch);
        }
        assertThat(files.isBehind()).isTrue();
        assertThat(pressure.holdsAll()).isEqualTo(!replicated);

        scheduler.runUntilIdle();
        assertThat(files.isBehind()).isFalse();
        assertThat(pressure.holdsAll()).isFalse();
    }
}
