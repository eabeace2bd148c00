package io.crossdock.amqp.v091.message;

import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.BasicProperties.Field;
import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message as it is stored: a short string, its properties, and its body. The string is empty, except for a {@link
 * FormerPrefix}. The exchange
 * and the routing key are in core's address.
 */
public final class Original implements MessageFormat {
    public static final Original FORMAT = new Original();
    static final String CONTENT_ENCODING = "content-encoding";
    static final String APP_ID = "app-id";
    private static final String SERIALIZED_OBJECT = "application/x-java-serialized-object";

    private Original() {}

    /** Lays out the properties, and leaves this much room for the body. */
    public static byte[] allocate(BasicProperties properties, int bodyBytes) {
        byte[] original = new byte[1 + properties.sizeBytes() + bodyBytes];
        System.arraycopy(properties.bytes, properties.start, original, 1, properties.sizeBytes());
        return original;
    }

    /** The body starts where these properties end. */
    public static BasicProperties properties(byte[] original) {
        return new BasicProperties(original, 1 + original[0]);
    }

    @Override
    public String name() {
        return "amqp-0-9-1";
    }

    @Override
    public Content decode(byte[] original) {
        try {
            return content(original, properties(original));
        } catch (AmqpError malformed) {
            throw Refusal.invalid(String.valueOf(malformed.getMessage()));
        }
    }

    @Override
    public List<Property> sentProperties(byte[] original) {
        try {
            return neutral(properties(original));
        } catch (AmqpError malformed) {
            throw Refusal.invalid(String.valueOf(malformed.getMessage()));
        }
    }

    private static List<Property> neutral(BasicProperties sent) {
        List<Property> properties = new ArrayList<>();
        sent.headers().forEach((name, value) -> properties.add(new Property(name, value)));
        Map.of(CONTENT_ENCODING, Field.CONTENT_ENCODING, APP_ID, Field.APP_ID).entrySet().stream()
                .filter(field -> sent.has(field.getValue()))
                .sorted(Map.Entry.comparingByKey())
                .forEach(field -> properties.add(new Property(field.getKey(), sent.text(field.getValue()))));
        return List.copyOf(properties);
    }

    private static Content content(byte[] original, BasicProperties sent) {
        String contentType = sent.text(Field.CONTENT_TYPE);
        String replyTo = sent.text(Field.REPLY_TO);
        BodyKind kind = contentType == null
                ? BodyKind.UNSPECIFIED
                : contentType.equals(SERIALIZED_OBJECT) ? BodyKind.OBJECT : BodyKind.BYTES;
        return new Content(
                kind,
                Arrays.copyOfRange(original, sent.end(), original.length),
                contentType,
                neutral(sent),
                sent.id(Field.MESSAGE_ID),
                sent.id(Field.CORRELATION_ID),
                replyTo == null || replyTo.isEmpty() ? null : new Address.Queue(replyTo),
                sent.text(Field.TYPE));
    }

    /** The content type that tells a receiver what another protocol's body is. */
    static @Nullable String contentType(Content content) {
        if (content.contentType() != null) {
            return content.contentType();
        }
        return switch (content.kind()) {
            case TEXT -> "text/plain";
            case MAP, LIST -> "application/json";
            case OBJECT -> SERIALIZED_OBJECT;
            default -> null;
        };
    }
}
