package io.crossdock.stomp.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.stomp.codec.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns a SEND frame into a message. Every header that has no meaning here becomes a property. */
public final class Inbound {
    static final String KEY = "JMSXGroupID";
    static final String MESSAGE_ID = "amqp-message-id";
    private static final String DELAY = "AMQ_SCHEDULED_DELAY";

    /** Never properties, in either direction. */
    static final Set<String> OWN_HEADERS = Set.of(
            "destination",
            "receipt",
            "transaction",
            "content-length",
            "content-type",
            "persistent",
            "priority",
            "expires",
            "expiration",
            "timestamp",
            "correlation-id",
            "reply-to",
            "type",
            "amq-msg-type",
            "message-id",
            "subscription",
            "ack",
            "redelivered",
            "x-delivery-count",
            "browser",
            KEY,
            MESSAGE_ID,
            DELAY);

    private Inbound() {}

    public static Message message(Frame frame, Address to, @Nullable Address replyTo, long nowMillis) {
        List<Property> properties = new ArrayList<>();
        frame.headers().forEach((name, value) -> {
            if (name.startsWith("AMQ_SCHEDULED_") && !name.equals(DELAY)) {
                throw Refusal.unsupported(Text.quote(name) + " is served only over OpenWire; use " + DELAY);
            } else if (!OWN_HEADERS.contains(name)) {
                properties.add(Property.untyped(name, value));
            }
        });
        String id = frame.header(MESSAGE_ID, "message-id");
        Content content = new Content(
                kind(frame),
                frame.body(),
                frame.header("content-type"),
                List.copyOf(properties),
                id,
                frame.header("correlation-id"),
                replyTo,
                frame.header("type"));
        String key = frame.header(KEY);
        long delayMillis = frame.number(0, DELAY);
        Message.Builder message = Message.to(to, content)
                .origin(Outbound.PROTOCOL)
                .durable(frame.flag("persistent"))
                .key(key == null ? null : key.getBytes(UTF_8))
                .duplicateId(id)
                .timestampMillis(nowMillis)
                .expiresAtMillis(
                        frame.header("expiration") == null
                                ? Math.max(0, frame.number(0, "expires"))
                                : after(nowMillis, frame.number(0, "expiration")))
                .deliverAtMillis(delayMillis > 0 ? after(nowMillis, delayMillis) : 0);
        if (frame.header("priority") != null) {
            message.priority((int) Math.max(0, Math.min(255, frame.number(0, "priority"))));
        }
        return message.build();
    }

    private static long after(long nowMillis, long millis) {
        return nowMillis + Math.max(0, Math.min(millis, Long.MAX_VALUE / 4));
    }

    /** As in ActiveMQ, a body with no {@code content-length} is text. A textual content type still makes the others so. */
    private static BodyKind kind(Frame frame) {
        String stated = frame.header("amq-msg-type");
        boolean text = stated == null ? frame.header("content-length") == null : stated.equalsIgnoreCase("text");
        return text && Text.isUtf8(frame.body()) ? BodyKind.TEXT : BodyKind.BYTES;
    }
}
