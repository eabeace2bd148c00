package io.crossdock.amqp.v091.message;

import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.BasicProperties.Field;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.api.Address;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A message as a client sent it, laid out as {@link Original}, with its properties and headers read. */
public record Inbound(byte[] original, BasicProperties properties, Map<String, @Nullable Object> headers) {
    private static final Pattern MILLIS = Pattern.compile("\\d{1,12}");

    public static Inbound of(BasicProperties properties, byte[] body) {
        byte[] original = Original.allocate(properties, body.length);
        System.arraycopy(body, 0, original, original.length - body.length, body.length);
        return new Inbound(original, properties, properties.headers());
    }

    /** The keys in {@code CC} and {@code BCC}. */
    public static List<String> otherKeys(Map<String, @Nullable Object> headers) {
        return headers.isEmpty()
                ? List.of()
                : Stream.concat(keysIn(headers, "CC"), keysIn(headers, "BCC")).toList();
    }

    private static Stream<String> keysIn(Map<String, @Nullable Object> headers, String header) {
        if (!(Objects.requireNonNullElse(headers.get(header), List.of()) instanceof List<?> keys)) {
            throw new Arguments(headers).invalid(header, "an array of routing keys");
        }
        return keys.stream().filter(String.class::isInstance).map(String.class::cast);
    }

    /** For a message that did not come through a channel, which checks these as the frames arrive. Null if it passes. */
    public @Nullable String pastLimits(Limits limits) {
        return properties.sizeBytes() > limits.propertiesBytes()
                ? "its properties are over limits.propertiesSize"
                : Values.depth(headers) - 1 > limits.propertiesDepth()
                        ? "a header nests deeper than limits.propertiesDepth"
                        : null;
    }

    public Message toMessage(Session session, Address.Exchange address) {
        Object delay = headers.get("x-delay");
        boolean delayed = delay != null
                && MILLIS.matcher(Values.text(delay)).matches()
                && ExchangeMethods.delays(session.exchanges().find(address.name()));
        return builder(address, session.loop().nowMillis(), delayed ? Long.parseLong(Values.text(delay)) : 0)
                .request(properties.has(Field.REPLY_TO))
                .build();
    }

    /** Its delay and its time to live count from now. */
    public Message.Builder builder(Address address, long nowMillis, long delayMillis) {
        Message.Builder message = Message.to(address, Original.FORMAT, original)
                .durable(properties.number(Field.DELIVERY_MODE) == BasicProperties.PERSISTENT)
                .duplicateId(properties.text(Field.MESSAGE_ID))
                .timestampMillis(FieldTable.millis(properties.number(Field.TIMESTAMP)));
        if (properties.has(Field.PRIORITY)) {
            message.priority((int) properties.number(Field.PRIORITY));
        }
        Object messageKey = headers.get(Outbound.KEY_HEADER);
        if (messageKey != null) {
            message.key(Values.bytes(messageKey));
        }
        if (delayMillis > 0) {
            message.deliverAtMillis(nowMillis + delayMillis);
        }
        String expiration = properties.text(Field.EXPIRATION);
        if (expiration != null) {
            if (!MILLIS.matcher(expiration).matches()) {
                throw ReplyCode.PRECONDITION_FAILED.error(
                        "invalid expiration " + Text.quote(expiration) + ": it must be a number of milliseconds");
            }
            long lifeMillis = delayMillis + Long.parseLong(expiration);
            message.expiresAtMillis(nowMillis + lifeMillis);
            if (lifeMillis == 0) {
                message.timestampMillis(nowMillis);
            }
        }
        return message;
    }
}
