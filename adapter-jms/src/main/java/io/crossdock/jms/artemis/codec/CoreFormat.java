package io.crossdock.jms.artemis.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Limits;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/** Decodes a stored core message, for a selector or another protocol. An object's bytes are never opened. */
public final class CoreFormat implements MessageFormat {
    public static final String NAME = "artemis";
    static final byte PLAIN = 0;
    static final byte OBJECT = 2;
    static final byte TEXT = 3;
    static final byte BYTES = 4;
    static final byte MAP = 5;
    static final byte STREAM = 6;
    private static final Set<String> HEADERS =
            Set.of(CoreMessage.CORRELATION_ID, CoreMessage.REPLY_TO, CoreMessage.TYPE, "__AMQ_CID");

    private volatile int maxBodyBytes;

    public void limit(Limits limits) {
        maxBodyBytes = limits.messageBytes();
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public List<Property> sentProperties(byte[] original) {
        return neutral(CoreMessage.parse(original, Integer.MAX_VALUE));
    }

    private static List<Property> neutral(CoreMessage message) {
        List<Property> properties = new ArrayList<>();
        message.properties().forEach((name, value) -> {
            if (name.equals(CoreMessage.GROUP_SEQUENCE)) {
                properties.add(new Property("JMSXGroupSeq", value));
            } else if (!name.startsWith("_AMQ_") && !HEADERS.contains(name)) {
                properties.add(new Property(name, value));
            }
        });
        return List.copyOf(properties);
    }

    @Override
    public Content decode(byte[] original) {
        CoreMessage message = CoreMessage.parse(original, Integer.MAX_VALUE);
        Content body = body(message);
        String replyTo = message.text(CoreMessage.REPLY_TO);
        Object correlation = message.properties().get(CoreMessage.CORRELATION_ID);
        return new Content(
                body.kind(),
                body.value(),
                message.text("_AMQ_CONTENT_TYPE"),
                neutral(message),
                message.userId() == null ? null : CoreMessage.messageId(message.userId()),
                correlation instanceof byte[] ? correlation : message.text(CoreMessage.CORRELATION_ID),
                replyTo == null || replyTo.isEmpty() ? null : CoreNames.parseQualified(replyTo),
                message.text(CoreMessage.TYPE));
    }

    private Content body(CoreMessage message) {
        ByteBuf in = message.isCompressed()
                ? inflated(message)
                : Unpooled.wrappedBuffer(message.body(), CoreMessage.BODY_AT, message.bodyBytes());
        try {
            return switch (message.type()) {
                case TEXT -> {
                    String text = in.isReadable() ? CoreValues.nullableString(in) : null;
                    yield Content.of(BodyKind.TEXT, text == null ? null : text.getBytes(UTF_8));
                }
                case OBJECT -> Content.of(BodyKind.OBJECT, in.isReadable() ? CoreValues.bytes(in) : null);
                case MAP -> Content.of(BodyKind.MAP, in.isReadable() ? CoreValues.map(in) : Map.of());
                case STREAM -> Content.of(BodyKind.LIST, items(in));
                default ->
                    message.type() == PLAIN && !in.isReadable()
                            ? Content.of(BodyKind.NONE, null)
                            : Content.of(BodyKind.BYTES, ByteBufUtil.getBytes(in));
            };
        } catch (Refusal refusal) {
            throw refusal;
        } catch (RuntimeException e) {
            // The library's reader of a stream's text reports a bad length by several kinds of exception.
            throw Refusal.invalid("the body of a core message does not fit its type");
        }
    }

    private static List<@Nullable Object> items(ByteBuf in) {
        List<@Nullable Object> items = new ArrayList<>();
        while (in.isReadable()) {
            items.add(CoreValues.value(in, true));
        }
        return items;
    }

    private ByteBuf inflated(CoreMessage message) {
        try (InputStream in = new InflaterInputStream(
                new ByteArrayInputStream(message.body(), CoreMessage.BODY_AT, message.bodyBytes()))) {
            byte[] plain = in.readNBytes(maxBodyBytes);
            if (in.read() >= 0) {
                throw Refusal.tooLarge("the body inflates to more than limits.messageSize");
            }
            return Unpooled.wrappedBuffer(plain);
        } catch (IOException e) {
            throw Refusal.invalid("the compressed body is damaged: " + e.getMessage());
        }
    }
}
