package io.crossdock.amqp.v091.session;

import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.BasicProperties.Field;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.message.Inbound;
import io.crossdock.amqp.v091.message.Original;
import io.crossdock.amqp.v091.message.Outbound;
import io.crossdock.amqp.v091.topology.QueueMethods;
import io.crossdock.api.Address;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One {@code basic.publish}: gathers its content frames, checks them, and becomes a message. */
final class Publication {
    /** Memory follows the bytes that arrive, not the size that a header claims. */
    private static final int FIRST_BODY_BYTES = 128 << 10;

    final String exchange;
    final String key;
    final boolean mandatory;

    private final Channel channel;
    private BasicProperties properties = BasicProperties.NONE;
    private Map<String, @Nullable Object> headers = Map.of();
    private byte[] original = new byte[0];
    private int arrivedBytes;
    private int filled;
    private int total = -1;

    Publication(Channel channel, Method publish) {
        if (publish.flag("immediate")) {
            throw ReplyCode.NOT_IMPLEMENTED.error("immediate=true; use an expiration of 0");
        }
        this.channel = channel;
        exchange = publish.text("exchange");
        key = publish.text("key");
        mandatory = publish.flag("mandatory");
    }

    /** Returns whether that was the last frame. */
    boolean add(int frameType, ByteBuf payload) {
        if (frameType != (total < 0 ? FrameWriter.HEADER : FrameWriter.BODY)) {
            throw ReplyCode.UNEXPECTED_FRAME.error("expected a content " + (total < 0 ? "header" : "body"));
        }
        if (total < 0) {
            readHeader(payload);
        } else {
            readBody(payload);
        }

        return filled == total;
    }

    private void readHeader(ByteBuf in) {
        if (in.readableBytes() < FrameWriter.HEADER_OVERHEAD_BYTES - FrameWriter.OVERHEAD_BYTES) {
            throw ReplyCode.FRAME_ERROR.error("a content header is too short");
        }
        if (in.readUnsignedShort() != FrameWriter.BASIC_CLASS) {
            throw ReplyCode.UNEXPECTED_FRAME.error("expected a content header of class 60");
        }
        Limits limits = channel.owner.limits;
        long bodyBytes = in.skipBytes(Short.BYTES).readLong();
        within(bodyBytes, limits.messageBytes(), "message size", "limits.messageSize");
        within(in.readableBytes(), limits.propertiesBytes(), "the size of the properties", "limits.propertiesSize");
        properties = new BasicProperties(ByteBufUtil.getBytes(in), 0);
        if (properties.end() != in.readableBytes()) {
            throw ReplyCode.FRAME_ERROR.error("a content header has bytes after its last property");
        }
        headers = properties.headers();
        long depth = Values.depth(headers) - 1L;
        within(depth, limits.propertiesDepth(), "the nesting of a header", "limits.propertiesDepth");
        if (headers.containsKey("BCC")) {
            properties = properties.withHeaders(Map.of(), Set.of("BCC"));
        }
        int first = (int) Math.min(bodyBytes, FIRST_BODY_BYTES);
        grow(Original.allocate(properties, first));
        filled = original.length - first;
        total = filled + (int) bodyBytes;
    }

    private static void within(long value, long limit, String what, String setting) {
        if (Long.compareUnsigned(value, limit) > 0) {
            throw ReplyCode.PRECONDITION_FAILED.error(
                    what + " (" + Long.toUnsignedString(value) + ") is over " + setting + " (" + limit + ")");
        }
    }

    private void readBody(ByteBuf in) {
        int length = in.readableBytes();
        if (length > total - filled) {
            throw ReplyCode.FRAME_ERROR.error("a body is longer than its content header says");
        }
        if (filled + length > original.length) {
            grow(Arrays.copyOf(original, (int) Math.min(total, 2L * (filled + length))));
        }
        in.readBytes(original, filled, length);
        filled += length;
    }

    private void grow(byte[] larger) {
        int added = larger.length - original.length;
        original = larger;
        arrivedBytes += added;
        channel.owner.addArriving(added);
    }

    /** Stops counting it among the messages that are still arriving. */
    void abandon() {
        channel.owner.addArriving(-arrivedBytes);
        arrivedBytes = 0;
    }

    int sizeBytes() {
        return total;
    }

    List<String> otherKeys() {
        return Inbound.otherKeys(headers);
    }

    /** Checks what depends on the commands before it, and fills in a direct reply address. */
    void admit() {
        String user = properties.text(Field.USER_ID);
        if (user != null && !user.equals(channel.owner.handshake.user)) {
            throw ReplyCode.PRECONDITION_FAILED.error("user_id property set to " + Text.quote(user)
                    + " but authenticated user was " + Text.quote(channel.owner.handshake.user));
        }
        if (QueueMethods.DIRECT_REPLY.equals(properties.text(Field.REPLY_TO))) {
            int bodyBytes = total - Original.properties(original).end();
            properties = properties.with(Field.REPLY_TO, channel.consuming.replyQueue());
            byte[] replaced = Original.allocate(properties, bodyBytes);
            System.arraycopy(original, total - bodyBytes, replaced, replaced.length - bodyBytes, bodyBytes);
            original = replaced;
        }
    }

    Message toMessage(Address.Exchange address) {
        return new Inbound(original, properties, headers).toMessage(channel.session, address);
    }

    void sendBack() {
        BasicProperties sent = Original.properties(original);
        channel.send(
                MethodType.BASIC_RETURN.with(ReplyCode.NO_ROUTE.number, ReplyCode.NO_ROUTE.name(), exchange, key),
                new Outbound(exchange, key, sent, original, sent.end()));
    }
}
