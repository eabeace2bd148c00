package io.crossdock.amqp.v10.message;

import io.crossdock.amqp.v10.codec.Fields;
import io.crossdock.amqp.v10.codec.SectionWriter;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.amqp.v10.codec.TypeReader;
import io.crossdock.api.Address;
import io.crossdock.api.Delivery;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.qpid.protonj2.types.messaging.Header;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one delivery. The header and the annotations are the broker's to change. The bare message is the
 * sender's, except that JMS cannot read annotations and so gets the broker's as properties too.
 */
public final class OutboundMessage {
    private static final long MAX_TTL_MILLIS = 0xffff_ffffL;

    /** What differs for each delivery, and the rest of an array that all receivers of the message share. */
    public record Encoded(byte[] head, byte[] shared, int from) {
        public int sizeBytes() {
            return head.length + shared.length - from;
        }

        public byte[] joined() {
            if (head.length == 0 && from == 0) {
                return shared;
            }
            byte[] all = Arrays.copyOf(head, sizeBytes());
            System.arraycopy(shared, from, all, head.length, shared.length - from);
            return all;
        }
    }

    private static final byte[] NOTHING = {};

    private OutboundMessage() {}

    /** Throws a refusal if the message cannot be converted. */
    public static Encoded encode(Message message, Delivery delivery, AmqpFormat format, boolean jms, long nowMillis) {
        byte[] original = message.original(format);
        Sections sections = new Sections(original != null ? original : Conversion.toAmqp(message, jms));
        if (jms && original != null && message.expiresAtMillis() == 0) {
            sections = withoutExpiry(sections);
        }
        int deliveryCount = Math.max(delivery.failures(), delivery.redelivered() ? 1 : 0);
        var annotations = streamAnnotations(message, delivery);
        return encode(message, sections, deliveryCount, facts(message, delivery), annotations, jms, nowMillis);
    }

    /** A dead letter has lost its expiry, but Qpid JMS would skip it by the sender's. It takes a time of zero for none. */
    private static Sections withoutExpiry(Sections sections) {
        TypeReader in = sections.has(Sections.PROPERTIES) ? sections.open(Sections.PROPERTIES) : null;
        if (in == null || in.enterList() <= Fields.ABSOLUTE_EXPIRY_TIME) {
            return sections;
        }
        for (int field = 0; field < Fields.ABSOLUTE_EXPIRY_TIME; field++) {
            in.skip();
        }
        if (!(in.value(0) instanceof Instant)) {
            return sections;
        }
        byte[] copy = sections.bytes().clone();
        Arrays.fill(copy, in.position() - Long.BYTES, in.position(), (byte) 0);
        return new Sections(copy);
    }

    /** The annotations become properties too, since those are what other brokers keep. */
    public static byte[] forBridge(Message message, AmqpFormat format, long nowMillis) {
        byte[] original = message.original(format);
        Sections sections = new Sections(original != null ? original : Conversion.toAmqp(message, false));
        return encode(message, sections, 0, message.annotations(), Map.of(), true, nowMillis)
                .joined();
    }

    private static Encoded encode(
            Message message,
            Sections sections,
            int deliveryCount,
            List<Property> facts,
            Map<String, Object> ofStream,
            boolean jms,
            long nowMillis) {
        Fields header = sections.fields(Sections.HEADER);
        boolean hasTtl = header.number(Fields.TTL, 0) != 0;
        if (deliveryCount == 0
                && header.number(Fields.DELIVERY_COUNT, 0) == 0
                && !hasTtl
                && facts.isEmpty()
                && !sections.has(Sections.DELIVERY_ANNOTATIONS)) {
            return new Encoded(NOTHING, sections.bytes(), 0);
        }

        Header rewritten = new Header()
                .setDurable(message.durable())
                .setPriority((byte) message.priority())
                .setFirstAcquirer(deliveryCount == 0 && header.flag(Fields.FIRST_ACQUIRER))
                .setDeliveryCount(deliveryCount);
        if (hasTtl && message.expiresAtMillis() != 0) {
            rewritten.setTimeToLive(Math.max(1, Math.min(MAX_TTL_MILLIS, message.expiresAtMillis() - nowMillis)));
        }
        SectionWriter out = new SectionWriter();
        out.write(rewritten);
        if (facts.isEmpty()) {
            return new Encoded(out.finish(NOTHING, 0), sections.bytes(), sections.start(Sections.MESSAGE_ANNOTATIONS));
        }
        Map<String, @Nullable Object> annotations = new LinkedHashMap<>();
        facts.forEach(fact -> annotations.put("x-opt-" + fact.name(), fact.value()));
        annotations.putAll(ofStream);
        out.writeMap(Sections.MESSAGE_ANNOTATIONS, sections, annotations);
        if (!jms) {
            return new Encoded(out.finish(NOTHING, 0), sections.bytes(), sections.start(Sections.PROPERTIES));
        }

        Map<String, @Nullable Object> properties = new LinkedHashMap<>();
        facts.forEach(fact -> properties.put(fact.name(), Conversion.simple(fact.value(), true)));
        out.copy(sections, Sections.PROPERTIES);
        out.writeMap(Sections.APPLICATION_PROPERTIES, sections, properties);
        return new Encoded(out.finish(NOTHING, 0), sections.bytes(), sections.start(Sections.BODY));
    }

    /** Where RabbitMQ's clients look for a record's place and origin. */
    private static Map<String, Object> streamAnnotations(Message message, Delivery delivery) {
        if (delivery.partition() < 0) {
            return Map.of();
        }
        Map<String, Object> annotations = new TreeMap<>(Map.of("x-stream-offset", delivery.sequence()));
        if (message.sentTo() instanceof Address.Exchange exchange) {
            annotations.put("x-exchange", exchange.name().equals(ExchangeSpec.BY_NAME) ? "" : exchange.name());
            annotations.put("x-routing-key", exchange.key());
        }
        return annotations;
    }

    /** What the broker adds to the message: why it is a dead letter, or where it is in a log. */
    private static List<Property> facts(Message message, Delivery delivery) {
        if (delivery.partition() < 0) {
            return message.annotations();
        }
        List<Property> facts = new ArrayList<>(message.annotations());
        facts.add(new Property("logPartition", delivery.partition()));
        facts.add(new Property("logOffset", delivery.sequence()));
        return facts;
    }
}
