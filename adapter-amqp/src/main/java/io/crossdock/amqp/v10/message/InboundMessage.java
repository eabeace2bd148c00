package io.crossdock.amqp.v10.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.amqp.v10.codec.Fields;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.amqp.v10.codec.TypeReader;
import io.crossdock.api.Address;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import java.time.Instant;
import java.util.Objects;

/** A message from a client, read just far enough to route and queue it. The body is left alone. */
public final class InboundMessage {
    private final Sections sections;
    private final Fields header;
    private final Fields properties;

    /** Throws a refusal if anything ahead of the body is malformed or past a limit. */
    public InboundMessage(byte[] bytes, Limits limits) {
        sections = new Sections(bytes);
        if (sections.start(Sections.BODY) > limits.propertiesBytes()) {
            throw Refusal.tooLarge("the properties and annotations take more than limits.propertiesSize, "
                    + limits.propertiesBytes() + " bytes");
        }
        header = sections.fields(Sections.HEADER);
        properties = sections.fields(Sections.PROPERTIES);
        checkMap(Sections.MESSAGE_ANNOTATIONS, limits.propertiesDepth());
        checkMap(Sections.APPLICATION_PROPERTIES, limits.propertiesDepth());
    }

    private void checkMap(int section, int depth) {
        if (sections.has(section)) {
            TypeReader in = sections.open(section);
            for (int entries = in.enterMap(); entries > 0; entries--) {
                in.check(0);
                in.check(depth);
            }
            if (in.hasMore()) {
                throw TypeReader.malformed("the size of a map does not match its entries");
            }
        }
    }

    /** Where a message that came through the anonymous relay goes. */
    public String to() {
        String to = properties.text(Fields.TO);
        if (to == null) {
            throw Refusal.invalid("a message on a link with no target address needs a 'to' address");
        }
        return to;
    }

    public boolean isMarkedForTopic() {
        return JmsMapping.isTopic(sections.annotation(JmsMapping.DESTINATION_TYPE));
    }

    public String subject() {
        return Objects.requireNonNullElse(properties.text(Fields.SUBJECT), "");
    }

    public Message toMessage(Address address, AmqpFormat format, boolean presettled, long nowMillis) {
        String group = properties.text(Fields.GROUP_ID);
        Object id = properties.id(Fields.MESSAGE_ID);
        return Message.to(address, format, sections.withFooterLast())
                .request(properties.text(Fields.REPLY_TO) != null)
                .durable(header.flag(Fields.DURABLE))
                .priority((int) header.number(Fields.PRIORITY, Message.DEFAULT_PRIORITY))
                .qos(presettled ? 0 : 1)
                .key(group == null ? null : group.getBytes(UTF_8))
                .duplicateId(id == null ? null : Values.text(id))
                .timestampMillis(properties.epochMillis(Fields.CREATION_TIME))
                .expiresAtMillis(expiresAtMillis(nowMillis))
                .deliverAtMillis(deliverAtMillis(nowMillis))
                .build();
    }

    private long expiresAtMillis(long nowMillis) {
        long absolute = properties.epochMillis(Fields.ABSOLUTE_EXPIRY_TIME);
        long ttlMillis = header.number(Fields.TTL, 0);
        return absolute == 0 && ttlMillis > 0 ? nowMillis + ttlMillis : absolute;
    }

    private long deliverAtMillis(long nowMillis) {
        Object time = sections.annotation(JmsMapping.DELIVERY_TIME);
        if (time != null) {
            return millis(time, JmsMapping.DELIVERY_TIME);
        }
        Object delay = sections.annotation(JmsMapping.DELIVERY_DELAY);
        return delay == null
                ? 0
                : nowMillis + Math.min(millis(delay, JmsMapping.DELIVERY_DELAY), Long.MAX_VALUE - nowMillis);
    }

    private static long millis(Object value, String annotation) {
        if (value instanceof Instant instant) {
            return Math.max(0, instant.toEpochMilli());
        }
        if (value instanceof Number number) {
            return Math.max(0, number.longValue());
        }
        throw Refusal.invalid("the annotation " + annotation + " must be a number of milliseconds");
    }
}
