package io.crossdock.cluster.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Settings;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.core.engine.memory.Heap;
import io.crossdock.core.engine.memory.MemoryBudget;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChannelTest {
    @Test
    void aPacketThatCannotBeWrittenEndsTheLinkAndNothingFollowsIt() {
        MemoryBudget budget = new MemoryBudget(Settings.NONE, new Heap(1 << 30, true));
        List<String> broken = new ArrayList<>();
        Channel channel = new Channel(2, 20, 10, Codec.of(PacketTypes.ALL), budget.output, packet -> {}, broken::add);
        channel.send(new Packet.Leads(0, 1));
        assertThat(budget.output.usedBytes()).isPositive();

        channel.send(new Packet.Return(1, new Object(), null));
        channel.send(new Packet.Leads(1, 1));
        assertThat(broken).containsExactly("cannot write a packet for node 2");
        assertThat(budget.output.usedBytes()).isZero();
    }
}
