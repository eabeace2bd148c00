package io.crossdock.jms.artemis.codec;

import static io.crossdock.fixtures.Fuzzing.refusable;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Address;
import io.crossdock.fixtures.Fuzzing;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ConnectMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateQueueMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSessionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAStartMessage;
import org.apache.activemq.artemis.core.transaction.impl.XidImpl;
import org.junit.jupiter.params.provider.MethodSource;

/** Any packet is refused or read, and any message can be stored and decoded. The input is a frame from its type on. */
class CorePacketFuzzer {
    private static final CoreFormat FORMAT = new CoreFormat();

    static Stream<byte[]> seeds() {
        Stream<byte[]> packets = Stream.<Packet>of(
                        ConnectMessage.withPlainCredentials("node", 136, "user", "password"),
                        new CreateSessionMessage(
                                "a session's name", 10, 136, "u", "p", 1, true, true, true, false, -1, null),
                        new CreateQueueMessage_V2(
                                QueueConfiguration.of("q")
                                        .setAddress("a")
                                        .setFilterString("AMQDurable='DURABLE' AND __AMQ_CID<>'a'")
                                        .setRoutingType(RoutingType.MULTICAST)
                                        .setDurable(true)
                                        .setTemporary(false)
                                        .setAutoCreated(false)
                                        .setMaxConsumers(-1)
                                        .setPurgeOnNoConsumers(false),
                                true),
                        new SessionXAStartMessage(new XidImpl(new byte[1], 1, new byte[2])))
                .map(packet -> {
                    ByteBuf out = Unpooled.buffer();
                    Packets.write(packet, 1, out);
                    return ByteBufUtil.getBytes(out.skipBytes(Integer.BYTES));
                });
        return Stream.concat(
                packets,
                Stream.of(CoreFormat.TEXT, CoreFormat.MAP, CoreFormat.STREAM).map(CorePacketFuzzer::message));
    }

    private static byte[] message(byte type) {
        ByteBuf body = Unpooled.buffer();
        CoreValues.writeMap(body, Map.of("k", new byte[1]));
        ByteBuf out = Unpooled.buffer()
                .writeByte(PacketImpl.SESS_SEND)
                .writeInt(Packets.HEADER_BYTES + body.readableBytes())
                .writeBytes(body);
        Map<String, Object> properties =
                Map.of(CoreMessage.REPLY_TO, "topic://a.b", CoreMessage.COMPRESSED, false, "n", 1L);
        new CoreMessage(new byte[0], 0, "crossdock-reply.a~b", new byte[16], type, true, 0, 0, (byte) 4, properties)
                .writeTail(out, 1);
        return ByteBufUtil.getBytes(out);
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] input) {
        FORMAT.limit(Fuzzing.LIMITS);
        refusable(() -> {
            Packets.check(input.length, input.length == 0 ? 0 : input[0], 1 << 20);
            byte[] rest = Arrays.copyOfRange(input, 1, input.length);
            if (Packets.carriesMessage(input[0])) {
                byte[] whole =
                        input[0] == PacketImpl.SESS_SEND ? rest : CoreMessage.join(rest, List.of(rest), 1, 10_000);
                Fuzzing.checkStorable(CoreInbound.message(
                        FORMAT, CoreMessage.parse(whole, 10_000), new Address.Queue("crossdock-reply.a")));
            } else if (Packets.read(input[0], Unpooled.wrappedBuffer(rest)) instanceof CreateQueueMessage_V2 create) {
                CoreNames.parseFilter(create.getFilterString());
            }
        });
    }
}
