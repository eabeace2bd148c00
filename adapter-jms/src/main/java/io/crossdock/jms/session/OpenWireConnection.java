package io.crossdock.jms.session;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Refusal;
import io.crossdock.api.kit.InputGate;
import io.crossdock.jms.codec.FrameCheck;
import io.crossdock.jms.codec.JmsError;
import io.crossdock.jms.codec.Replies;
import io.crossdock.jms.codec.Terms;
import io.crossdock.jms.codec.Wire;
import io.crossdock.jms.delivery.Shared;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.UUID;
import org.apache.activemq.command.BrokerId;
import org.apache.activemq.command.BrokerInfo;
import org.apache.activemq.command.Command;
import org.apache.activemq.command.CommandTypes;
import org.apache.activemq.command.ConnectionControl;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.KeepAliveInfo;
import org.apache.activemq.command.RemoveInfo;
import org.apache.activemq.command.Response;
import org.apache.activemq.command.ShutdownInfo;
import org.apache.activemq.command.WireFormatInfo;
import org.jspecify.annotations.Nullable;

/**
 * One socket, on its loop: frames, the handshake, keep-alive and flow control. Commands take effect in order, so one
 * that changes what later ones may use holds the input until it is done. The socket carries one JMS connection at a
 * time, and a resource adapter reuses it for another.
 */
public final class OpenWireConnection implements ConnectionHandler {
    private static final int MAX_OFFER_BYTES = 8 << 10;
    /** A frame's size, its type, the command's id, and whether that wants an answer. */
    private static final int COMMAND_START_BYTES = 10;
    /** What ActiveMQ itself takes by default. */
    private static final int MAX_SKIPPED_BYTES = 100 << 20;

    private final Shared shared;
    private final Connection socket;
    private final InputGate gate;
    private @Nullable Replies out;
    private @Nullable JmsConnection jms;

    /** What is still to come of a frame that was refused for its size. */
    private int skippedBytes;

    private @Nullable Future<?> ended;

    public OpenWireConnection(Shared shared, Connection socket) {
        this.shared = shared;
        this.socket = socket;
        gate = new InputGate(socket, () -> jms != null && jms.isFull());
    }

    @Override
    public void received(ByteBuf in) {
        try {
            while (!gate.isHeld() && ended == null && socket.isOpen() && hasFrame(in)) {
                byte[] bytes = new byte[in.readInt() + 1];
                bytes[0] = (byte) (out == null ? Wire.NEWEST_VERSION : out.version());
                in.readBytes(bytes, 1, bytes.length - 1);
                DataStructure command = FrameCheck.read(bytes);
                if (out == null) {
                    greet((WireFormatInfo) command);
                } else {
                    handle(out, (Command) command, bytes);
                }
            }
        } catch (Refusal malformed) {
            if (out != null) {
                out.fail(null, malformed);
            }
            socket.close(CloseReason.of(malformed), malformed.detail());
        }
        gate.update();
    }

    /** Refuses a frame by its first five bytes, if they say enough. */
    private boolean hasFrame(ByteBuf in) {
        int skipped = Math.min(skippedBytes, in.readableBytes());
        in.skipBytes(skipped);
        skippedBytes -= skipped;
        if (in.readableBytes() <= Integer.BYTES) {
            return false;
        }
        int sizeBytes = in.getInt(in.readerIndex());
        byte type = in.getByte(in.readerIndex() + Integer.BYTES);
        if ((type == CommandTypes.WIREFORMAT_INFO) != (out == null) || (out == null && sizeBytes > MAX_OFFER_BYTES)) {
            throw Refusal.invalid("an OpenWire client sends one WireFormatInfo, as its first frame");
        }
        FrameCheck.checkType(type);
        int limitBytes = jms == null ? shared.host().limits().preLoginBytes() : shared.maxFrameBytes();
        if (sizeBytes < 1 || sizeBytes > limitBytes) {
            Refusal tooLarge = Refusal.tooLarge("a frame of " + Integer.toUnsignedLong(sizeBytes) + " bytes is outside "
                    + (jms == null ? "limits.preLoginSize" : "limits.messageSize"));
            if (jms == null || out == null || sizeBytes < 1 || sizeBytes > MAX_SKIPPED_BYTES) {
                throw tooLarge;
            }
            return in.readableBytes() >= COMMAND_START_BYTES && skip(in, out, tooLarge);
        }
        return in.readableBytes() - Integer.BYTES >= sizeBytes;
    }

    /** Skips an oversized frame and answers it. A client could not read that answer if the socket closed mid-frame. */
    private boolean skip(ByteBuf in, Replies out, Refusal tooLarge) {
        if (!in.getBoolean(in.readerIndex() + COMMAND_START_BYTES - 1)) {
            throw tooLarge;
        }
        Command asked = new KeepAliveInfo();
        asked.setCommandId(in.getInt(in.readerIndex() + Integer.BYTES + 1));
        out.fail(asked, tooLarge);
        skippedBytes = in.readInt();
        return hasFrame(in);
    }

    private void greet(WireFormatInfo offer) {
        Terms terms = Terms.agree(offer, shared.maxFrameBytes(), shared.maxInactivityMillis());
        out = new Replies(socket, terms);
        out.send(terms.answer());
        BrokerInfo broker = new BrokerInfo();
        broker.setBrokerName("crossdock");
        // XAResource.isSameRM compares this id. A new one for each socket keeps a transaction manager from joining the
        // work of two connections into one branch.
        broker.setBrokerId(new BrokerId("crossdock-" + UUID.randomUUID()));
        out.send(broker);
        socket.watchIdle(2 * terms.inactivityMillis(), terms.inactivityMillis() / 3);
        // The client logs in only when the application first uses the connection, which may be much later.
        if (!shared.host().loginsRequired()) {
            socket.loggedIn();
        }
    }

    private void handle(Replies out, Command command, byte[] bytes) {
        if (command instanceof KeepAliveInfo) {
            if (command.isResponseRequired()) {
                writeIdle();
            }
        } else if (command instanceof ShutdownInfo) {
            socket.close(CloseReason.CLIENT, "the client shut down");
        } else if (command instanceof ConnectionControl || command instanceof Response) {
            out.answer(command, null);
        } else if (command instanceof ConnectionInfo info && jms == null) {
            gate.hold(logIn(out, info));
        } else if (command instanceof RemoveInfo remove && remove.getObjectId() instanceof ConnectionId) {
            JmsConnection leaving = jms;
            jms = null;
            Future<Void> left = leaving == null ? Future.succeededFuture() : leaving.close(remove);
            gate.hold(left.andThen(done -> out.answer(command, null)));
        } else if (jms == null) {
            out.fail(
                    command.isResponseRequired() ? command : null, JmsError.illegalState("the connection is not open"));
        } else {
            gate.hold(jms.handle(command, bytes));
        }
    }

    private Future<?> logIn(Replies out, ConnectionInfo info) {
        return JmsConnection.open(shared, socket, out, info, gate::updateSoon).andThen(opened -> {
            out.answer(info, opened.cause());
            jms = opened.result();
            if (opened.succeeded()) {
                socket.loggedIn();
            } else if (info.isFailoverReconnect() || !(opened.cause() instanceof JmsError)) {
                // A client whose id is taken may choose another, unless it is replaying a connection.
                JmsError error = JmsError.from(opened.cause());
                socket.close(CloseReason.REFUSED, error.text());
            }
        });
    }

    @Override
    public void writable() {
        if (jms != null) {
            jms.writable();
        }
    }

    @Override
    public void readIdle() {
        socket.close(CloseReason.IDLE, "it missed its keep-alive");
    }

    @Override
    public void writeIdle() {
        if (out != null) {
            out.send(new KeepAliveInfo());
        }
    }

    @Override
    public void revoked(Refusal why) {
        if (out != null) {
            out.fail(null, why);
        }
    }

    @Override
    public void evicted(Refusal why) {
        revoked(why);
    }

    @Override
    public boolean owesAnswers() {
        return gate.isHeld() || (jms != null && jms.owesAnswers());
    }

    @Override
    public Future<?> leaving() {
        return end(true);
    }

    /** The socket closes with no error, since a {@code failover:} client would take that as final. */
    @Override
    public void stopping() {
        if (jms != null) {
            jms.giveUpAnswers();
        }
        end(true);
    }

    @Override
    public void closed(String reason) {
        end(false);
    }

    private Future<?> end(boolean brokerStopping) {
        if (ended == null) {
            ended = gate.then(() -> jms == null ? Future.succeededFuture() : jms.lost(brokerStopping));
        }
        return ended;
    }
}
