package io.crossdock.jms;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.jms.codec.FrameCheck;
import io.crossdock.jms.codec.StoredFormat;
import io.crossdock.jms.codec.Terms;
import io.crossdock.jms.codec.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTextMessage;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessageId;
import org.junit.jupiter.api.Test;

class BadFramesTest extends JmsFixture {
    private static final AtomicBoolean CONSTRUCTED = new AtomicBoolean();

    /** What an acknowledgement may name as its cause. */
    public static final class Cause extends Exception {
        private static final long serialVersionUID = 1;

        public Cause(String text) {
            super(text);
            CONSTRUCTED.set(true);
        }
    }

    private static byte[] frame(DataStructure command) {
        ByteBuf out = Unpooled.buffer();
        Wire.write(command, Wire.NEWEST_VERSION, Integer.MAX_VALUE, out);
        return ByteBufUtil.getBytes(out);
    }

    private static byte[] bytes(DataStructure command) {
        byte[] frame = frame(command);
        frame[3] = Wire.NEWEST_VERSION;
        return Arrays.copyOfRange(frame, 3, frame.length);
    }

    private static ActiveMQMessage message() throws JMSException {
        ActiveMQTextMessage message = new ActiveMQTextMessage();
        message.setMessageId(new MessageId("ID:test:1:1", 1));
        message.setDestination(new ActiveMQQueue("q"));
        message.setText("text");
        message.setIntProperty("n", 1);
        return message;
    }

    /** Returns all that the broker says before it closes the socket. */
    private String answerTo(long inactivityMillis, byte[] bytes) throws IOException {
        ConnectionInfo login = new ConnectionInfo(new ConnectionId("ID:test"));
        login.setClientId(UUID.randomUUID().toString());
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port())) {
            socket.setSoTimeout((int) PATIENCE_MILLIS);
            socket.getOutputStream().write(frame(new Terms(12, 1 << 20, 1 << 20, inactivityMillis, "").answer()));
            socket.getOutputStream().write(frame(login));
            socket.getOutputStream().write(bytes);
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    @Test
    void aBadFrameClosesOnlyItsOwnConnection() throws Exception {
        Session bystander = session();
        ActiveMQMessage nested = message();
        nested.setDataStructure(message());

        assertThat(answerTo(0, HexFormat.of().parseHex("7fffffff1c"))).contains("limits.messageSize");
        assertThat(answerTo(0, HexFormat.of().parseHex("ffffffff1c"))).contains("limits.messageSize");
        assertThat(answerTo(0, HexFormat.of().parseHex("000010001f"))).contains("no client sends a command of type 31");
        assertThat(answerTo(0, frame(nested))).contains("no client nests");

        send(bystander, queue("q"), "fine");
        assertThat(storedTexts("q")).containsExactly("fine");
    }

    @Test
    void aSilentClientIsDisconnected() throws Exception {
        assertThat(answerTo(100, new byte[0])).contains("Crossdock");
    }

    @Test
    void theCauseInAnAcknowledgementIsOnlyText() {
        MessageAck ack = new MessageAck();
        ack.setPoisonCause(new Cause("why"));
        CONSTRUCTED.set(false);

        assertThat(((MessageAck) FrameCheck.read(bytes(ack))).getPoisonCause()).hasMessage("why");
        assertThat(CONSTRUCTED).isFalse();
    }

    @Test
    void propertiesNestOnlyToTheLimit() throws Exception {
        Session session = session();
        Object deep = "bottom";
        for (int level = 0; level < 40; level++) {
            deep = List.of(deep);
        }
        Message message = session.createMessage();
        message.setObjectProperty("deep", deep);

        assertThatThrownBy(() -> session.createProducer(queue("q")).send(message))
                .hasMessageContaining("limits.propertiesDepth");
    }

    @Test
    void aDamagedMessageIsReadOrRefusedAndNothingElse() throws Exception {
        StoredFormat format = new StoredFormat();
        format.limit(BrokerSettings.limits(Settings.NONE));
        byte[] sound = bytes(message());
        Random random = new Random(1);
        int refused = 0;
        for (int round = 0; round < 20_000; round++) {
            byte[] damaged = sound.clone();
            damaged[1 + random.nextInt(damaged.length - 1)] = (byte) random.nextInt(256);
            try {
                if (FrameCheck.read(damaged) instanceof ActiveMQMessage) {
                    format.decode(damaged);
                }
            } catch (Refusal expected) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1_000, 19_000);
    }
}
