package io.crossdock.cluster.ratis;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.Random;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.StateMachineLogEntryProto;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.junit.jupiter.api.Test;

class RaftFramesTest {
    @Test
    void entriesOfEverySizeComeBackWhole() throws IOException {
        Random random = new Random(1);
        AppendEntriesRequestProto.Builder request = AppendEntriesRequestProto.newBuilder();
        for (int length : new int[] {0, 5, 1_023, 1_024, 1_025, 2_048, 2_049, 100_000, 3, 100_000}) {
            byte[] data = new byte[length];
            random.nextBytes(data);
            request.addEntries(LogEntryProto.newBuilder()
                    .setStateMachineLogEntry(
                            StateMachineLogEntryProto.newBuilder().setLogData(UnsafeByteOperations.unsafeWrap(data))));
        }
        ByteBuf arrived = Unpooled.wrappedBuffer(ByteBufUtil.getBytes(RaftFrames.frame('A', request.build())));

        assertThat(arrived.readByte()).isEqualTo((byte) 'A');
        assertThat(RaftFrames.parse(AppendEntriesRequestProto.parser(), arrived))
                .isEqualTo(request.build());
    }
}
