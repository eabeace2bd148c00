package io.crossdock.jms.codec;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.Command;
import org.apache.activemq.command.CommandTypes;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.MessageDispatch;
import org.apache.activemq.command.Response;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes commands to one client, in the negotiated wire format. */
public final class Replies {
    private static final Logger LOG = LoggerFactory.getLogger(Replies.class);
    private static final int MAX_UNREAD = 200_000;
    private static final int MAX_TEXT_CHARS = 4_000;

    private final Connection socket;
    private final Terms terms;
    private int unread;
    private Consumer<ActiveMQMessage> beforeDelivery = message -> {};

    public Replies(Connection socket, Terms terms) {
        this.socket = socket;
        this.terms = terms;
    }

    public int version() {
        return terms.version();
    }

    public boolean isWritable() {
        return socket.isWritable();
    }

    public void beforeDelivery(Consumer<ActiveMQMessage> listener) {
        beforeDelivery = listener;
    }

    /** Sends a delivery, or throws a refusal. Credit bounds deliveries, so they do not count as unread answers. */
    public void dispatch(ConsumerInfo consumer, @Nullable ActiveMQMessage message) {
        if (message != null) {
            beforeDelivery.accept(message);
        }
        Wire.dispatch(envelope(consumer, message), terms.version(), terms.clientFrameBytes(), socket);
    }

    public static MessageDispatch envelope(ConsumerInfo consumer, @Nullable ActiveMQMessage message) {
        MessageDispatch dispatch = new MessageDispatch();
        dispatch.setConsumerId(consumer.getConsumerId());
        dispatch.setDestination(message == null ? consumer.getDestination() : message.getDestination());
        dispatch.setMessage(message);
        dispatch.setRedeliveryCounter(message == null ? 0 : message.getRedeliveryCounter());
        return dispatch;
    }

    public void send(DataStructure command) {
        try {
            Wire.write(command, terms.version(), Integer.MAX_VALUE, socket.out());
        } catch (Refusal refusal) {
            socket.close(CloseReason.REFUSED, refusal.detail());
        }
        countUnread();
    }

    /** Closes the socket without telling the client why. */
    public void hangUp(Refusal why) {
        socket.close(CloseReason.of(why), why.detail());
    }

    /** Answers a command if it wants an answer. A failure of one that does not goes to the exception listener. */
    public void answer(Command command, @Nullable Throwable failure) {
        if (failure != null) {
            fail(command.isResponseRequired() ? command : null, failure);
        } else if (command.isResponseRequired()) {
            respond(command, new Response());
        }
    }

    public void respond(Command command, Response response) {
        response.setCorrelationId(command.getCommandId());
        send(response);
    }

    /** Written by hand, because the marshaller would need an instance of a class that only the client has. */
    public void fail(@Nullable Command asked, Throwable failure) {
        if (!(failure instanceof Refusal || failure instanceof JmsError)) {
            LOG.error("A command from {} failed", socket.remoteAddress(), failure);
        }
        JmsError error = JmsError.from(failure);
        String text = error.text();
        ByteBuf buffer = socket.out();
        int start = buffer.writerIndex();
        buffer.writeInt(0).writeByte(asked == null ? CommandTypes.CONNECTION_ERROR : CommandTypes.EXCEPTION_RESPONSE);
        buffer.writeInt(0).writeBoolean(false);
        if (asked != null) {
            buffer.writeInt(asked.getCommandId());
        }
        buffer.writeBoolean(true);
        writeString(buffer, error.className(terms.jmsPackage()));
        writeString(buffer, text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)));
        if (asked == null) {
            // No connection id.
            buffer.writeBoolean(false);
        }
        buffer.setInt(start, buffer.writerIndex() - start - Integer.BYTES);
        countUnread();
    }

    private static void writeString(ByteBuf buffer, String text) {
        try {
            new ByteBufOutputStream(buffer.writeBoolean(true)).writeUTF(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void countUnread() {
        unread = socket.isWritable() ? 0 : unread + 1;
        if (unread > MAX_UNREAD) {
            socket.close(CloseReason.REFUSED, "it does not read its answers");
        }
    }
}
