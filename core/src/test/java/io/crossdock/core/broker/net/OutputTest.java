package io.crossdock.core.broker.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Settings;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.Heap;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.sim.Scheduler;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.vertx.core.Future;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutputTest implements Output.Listener {
    private final Scheduler scheduler = new Scheduler(new Random(1), 1_000_000);
    private final TurnLoop loop = scheduler.newLoop();
    private final MemoryBudget budget = new MemoryBudget(Settings.NONE, new Heap(1 << 30, false));
    private final ByteArrayOutputStream sent = new ByteArrayOutputStream();
    private final ByteArrayOutputStream expected = new ByteArrayOutputStream();
    private final List<Throwable> failures = new ArrayList<>();
    private int failingWrite = -1;
    private int writes;

    private final Output output = new Output(
            loop,
            new EmbeddedChannel(new ChannelOutboundHandlerAdapter() {
                @Override
                public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
                    ByteBuf bytes = (ByteBuf) message;
                    byte[] copy = ByteBufUtil.getBytes(bytes);
                    bytes.release();
                    if (writes++ == failingWrite) {
                        promise.setFailure(new OutOfMemoryError("no direct memory"));
                    } else {
                        sent.writeBytes(copy);
                        promise.setSuccess();
                    }
                }
            }),
            null,
            this,
            budget.open(loop).output());

    @Override
    public void wrote(int sizeBytes) {}

    @Override
    public void writeFailed(Throwable cause) {
        failures.add(cause);
    }

    private Future<Void> writeFrames() {
        Random random = new Random(2);
        for (int sizeBytes : new int[] {10, 1 << 20, 100, 20_000, 70_000, 5}) {
            byte[] body = new byte[sizeBytes];
            random.nextBytes(body);
            output.buffer().writeByte(sizeBytes);
            output.write(body, 1, sizeBytes - 1);
            expected.write(sizeBytes);
            expected.write(body, 1, sizeBytes - 1);
        }
        Future<Void> finished = output.finish(Unpooled.EMPTY_BUFFER);
        scheduler.runUntilIdle();
        return finished;
    }

    @Test
    void smallAndLargeFramesArriveInOrderAndBeforeTheClose() {
        assertThat(writeFrames().succeeded()).isTrue();
        assertThat(Arrays.equals(sent.toByteArray(), expected.toByteArray())).isTrue();
        assertThat(budget.output.usedBytes()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 5, 7})
    void noByteFollowsAWriteThatFailed(int write) {
        failingWrite = write;
        assertThat(writeFrames().failed()).isTrue();
        assertThat(failures).hasSize(1);
        assertThat(writes).isEqualTo(write + 1);
        assertThat(Arrays.equals(sent.toByteArray(), Arrays.copyOf(expected.toByteArray(), sent.size())))
                .isTrue();
        assertThat(budget.output.usedBytes()).isZero();
    }
}
