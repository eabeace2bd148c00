package io.crossdock.amqp.v091.session;

import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.BasicProperties.Field;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.message.Original;
import io.crossdock.amqp.v091.message.Outbound;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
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
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One {@code basic.publish}: gathers its content frames, checks them, and becomes a message. */
final class Publication {
    /** Memory follows the bytes that arrive, not the size that a header claims. */
    private static final int FIRST_BODY_BYTES = 128 << 10;

    private static final Pattern EXPIRATION = Pattern.compile("\\d{1,12}");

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

    /** The keys in {@code CC} and {@code BCC}. */
    List<String> otherKeys() {
        return headers.isEmpty()
                ? List.of()
                : Stream.concat(keysIn("CC"), keysIn("BCC")).toList();
    }

    private Stream<String> keysIn(String header) {
        if (!(Objects.requireNonNullElse(headers.get(header), List.of()) instanceof List<?> keys)) {
            throw new Arguments(headers).invalid(header, "an array of routing keys");
        }
        return keys.stream().filter(String.class::isInstance).map(String.class::cast);
    }

    /** Checks what depends on the commands before it, and fills in a direct reply address. */
    void admit() {
        String user = properties.text(Field.USER_ID);
        if (user != null && !user.equals(channel.owner.handshake.user)) {
            throw ReplyCode.PRECONDITION_FAILED.error("user_id property set to " + Text.quote(user)
                    + " but authenticated user was " + Text.quote(channel.owner.handshake.user));
        }
        if (Consuming.DIRECT_REPLY.equals(properties.text(Field.REPLY_TO))) {
            int bodyBytes = total - Original.properties(original).end();
            properties = properties.with(Field.REPLY_TO, channel.consuming.replyQueue());
            byte[] replaced = Original.allocate(properties, bodyBytes);
            System.arraycopy(original, total - bodyBytes, replaced, replaced.length - bodyBytes, bodyBytes);
            original = replaced;
        }
    }

    /** Its delay and its time to live count from now. */
    Message toMessage(Address.Exchange address) {
        long nowMillis = channel.session.loop().nowMillis();
        Message.Builder message = Message.to(address, Original.FORMAT, original)
                .durable(properties.number(Field.DELIVERY_MODE) == BasicProperties.PERSISTENT)
                .request(properties.has(Field.REPLY_TO))
                .duplicateId(properties.text(Field.MESSAGE_ID))
                .timestampMillis(FieldTable.millis(properties.number(Field.TIMESTAMP)));
        if (properties.has(Field.PRIORITY)) {
            message.priority((int) properties.number(Field.PRIORITY));
        }
        Object messageKey = headers.get(Outbound.KEY_HEADER);
        if (messageKey != null) {
            message.key(Values.bytes(messageKey));
        }
        long delayMillis = delayMillis(address);
        if (delayMillis > 0) {
            message.deliverAtMillis(nowMillis + delayMillis);
        }
        String expiration = properties.text(Field.EXPIRATION);
        if (expiration != null) {
            if (!EXPIRATION.matcher(expiration).matches()) {
                throw ReplyCode.PRECONDITION_FAILED.error(
                        "invalid expiration " + Text.quote(expiration) + ": it must be a number of milliseconds");
            }
            long lifeMillis = delayMillis + Long.parseLong(expiration);
            message.expiresAtMillis(nowMillis + lifeMillis);
            if (lifeMillis == 0) {
                message.timestampMillis(nowMillis);
            }
        }
        return message.build();
    }

    private long delayMillis(Address.Exchange address) {
        Object delay = headers.get("x-delay");
        if (delay == null || !ExchangeMethods.delays(channel.session.exchanges().find(address.name()))) {
            return 0;
        }
        String text = Values.text(delay);
        return EXPIRATION.matcher(text).matches() ? Long.parseLong(text) : 0;
    }

    void sendBack() {
        BasicProperties sent = Original.properties(original);
        channel.send(
                MethodType.BASIC_RETURN.with(ReplyCode.NO_ROUTE.number, ReplyCode.NO_ROUTE.name(), exchange, key),
                new Outbound(exchange, key, sent, original, sent.end()));
    }
}
