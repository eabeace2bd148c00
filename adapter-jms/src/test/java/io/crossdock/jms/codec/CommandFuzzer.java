package io.crossdock.jms.codec;

import static io.crossdock.fixtures.Fuzzing.refusable;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.fixtures.Fuzzing;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import jakarta.jms.JMSException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.activemq.command.ActiveMQMapMessage;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQStreamMessage;
import org.apache.activemq.command.ActiveMQTextMessage;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.ConsumerId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.SessionId;
import org.junit.jupiter.params.provider.MethodSource;

/** Any OpenWire command is refused or read, and a message among them can be stored and decoded. */
class CommandFuzzer {
    private static final StoredFormat FORMAT = new StoredFormat();

    static Stream<byte[]> seeds() throws JMSException {
        ActiveMQTextMessage text = new ActiveMQTextMessage();
        text.setText("text");
        text.setReplyTo(new ActiveMQTopic("a.b"));
        text.setObjectProperty("p", List.of(1, Map.of("k", "v")));
        ActiveMQMapMessage map = new ActiveMQMapMessage();
        map.setBytes("b", new byte[1]);
        ActiveMQStreamMessage stream = new ActiveMQStreamMessage();
        stream.writeString("s");
        for (ActiveMQMessage message : List.of(text, map, stream)) {
            message.setMessageId(new MessageId("ID:test:1:1", 1));
            message.setDestination(new ActiveMQQueue("q"));
        }
        MessageAck ack = new MessageAck();
        ack.setPoisonCause(new Exception("why"));
        ConsumerInfo consumer = new ConsumerInfo(new ConsumerId(new SessionId(new ConnectionId("ID:test"), 1), 1));
        consumer.setDestination(new ActiveMQTopic("a.>"));
        return Stream.of(text, map, stream, ack, consumer, new ConnectionInfo(new ConnectionId("ID:test")))
                .map(CommandFuzzer::bytes);
    }

    private static byte[] bytes(DataStructure command) {
        ByteBuf out = Unpooled.buffer();
        Wire.write(command, Wire.NEWEST_VERSION, Integer.MAX_VALUE, out);
        return ByteBufUtil.getBytes(out.setByte(3, Wire.NEWEST_VERSION).skipBytes(3));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] input) {
        // The version is the connection's, and no part of what a client sends.
        if (input.length < 2 || input[0] < Wire.OLDEST_VERSION || input[0] > Wire.NEWEST_VERSION) {
            return;
        }
        byte[] bytes = input.clone();
        FORMAT.limit(Fuzzing.LIMITS);
        refusable(() -> {
            // Sends refuses a message without these.
            if (FrameCheck.read(bytes) instanceof ActiveMQMessage message
                    && message.getMessageId() != null
                    && message.getMessageId().getProducerId() != null) {
                Fuzzing.checkStorable(
                        Message.to(new Address.Queue("q"), FORMAT, bytes).build());
            }
        });
    }
}
