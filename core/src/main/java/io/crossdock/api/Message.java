package io.crossdock.api;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An immutable message, shared between threads: the fields that routing and queues act on, and either neutral {@link
 * Content} or the sender's original bytes. Those are decoded only when a selector or another protocol needs them. Times
 * are epoch milliseconds, with zero for none.
 */
public final class Message {
    public static final int DEFAULT_PRIORITY = 4;

    /** Carries the topic to a receiver that has no other place for it. */
    public static final String TOPIC_PROPERTY = "crossdock-topic";

    /** Carries W3C trace context, under the name that OpenTelemetry gives it in every protocol. */
    public static final String TRACEPARENT_PROPERTY = "traceparent";

    private static final String UNKNOWN_ORIGIN = "other";

    private final Address address;
    private final Address.@Nullable Exchange via;
    private final @Nullable MessageFormat format;
    private final byte @Nullable [] original;
    private final @Nullable Content given;
    private final byte @Nullable [] key;
    private final @Nullable String duplicateId;
    private final @Nullable String origin;
    private final @Nullable String replyToken;
    private final @Nullable BodyKind forcedKind;
    private final @Nullable TraceContext trace;
    private final boolean request;
    private final boolean deduplicated;
    private final boolean endsKey;
    private final int partition;
    private final List<Property> annotations;
    private final long timestampMillis;
    private final long expiresAtMillis;
    private final long deliverAtMillis;
    private final short priority;
    private final byte qos;
    private final boolean durable;
    private final boolean retain;
    private final boolean replayed;

    // The content and the conversions are immutable values, so a race only repeats work.
    private @Nullable Content content;
    private @Nullable Converted converted;

    private record Converted(
            Function<Message, ?> converter,
            Object value,
            @Nullable Converted next) {}

    private Message(Builder from) {
        address = from.address;
        via = from.via;
        format = from.format;
        original = from.original;
        given = from.content;
        key = from.key;
        duplicateId = from.duplicateId;
        origin = from.origin;
        replyToken = from.replyToken;
        forcedKind = from.forcedKind;
        trace = from.trace;
        request = from.request;
        deduplicated = from.deduplicated;
        endsKey = from.endsKey;
        partition = from.partition;
        annotations = from.annotations;
        timestampMillis = from.timestampMillis;
        expiresAtMillis = from.expiresAtMillis;
        deliverAtMillis = from.deliverAtMillis;
        priority = (short) from.priority;
        qos = (byte) from.qos;
        durable = from.durable;
        retain = from.retain;
        replayed = from.replayed;
    }

    public static Builder to(Address address, Content content) {
        return new Builder(address, null, null, content);
    }

    /** Keeps the array. The adapter has checked the limits on properties, which core cannot see. */
    public static Builder to(Address address, MessageFormat format, byte[] original) {
        return new Builder(address, format, original, null);
    }

    public Builder toBuilder() {
        return copy(new Builder(address, format, original, given).origin(origin));
    }

    /** The same message with other content, in place of its sender's bytes. */
    public Builder toBuilder(Content replacement) {
        return copy(to(address, replacement).origin(origin()));
    }

    /** The same message with bytes that decode to its content, in place of that. */
    public Builder toBuilder(MessageFormat newFormat, byte[] newOriginal) {
        return copy(to(address, newFormat, newOriginal));
    }

    private Builder copy(Builder builder) {
        return builder.via(via)
                .replyToken(replyToken)
                .forcedKind(forcedKind)
                .trace(trace)
                .request(request)
                .deduplicated(deduplicated)
                .endsKey(endsKey)
                .partition(partition)
                .key(key)
                .duplicateId(duplicateId)
                .annotations(annotations)
                .timestampMillis(timestampMillis)
                .expiresAtMillis(expiresAtMillis)
                .deliverAtMillis(deliverAtMillis)
                .givenPriority(priority)
                .qos(qos)
                .durable(durable)
                .retain(retain)
                .replayed(replayed);
    }

    /** Where the sender sent it, which stays the same in whatever queue or log it ends up. */
    public Address address() {
        return address;
    }

    /** The exchange that it was sent to, if {@link #address} is the topic, queue or log that its key named there. */
    public Address.@Nullable Exchange via() {
        return via;
    }

    /** The address exactly as the sender gave it. */
    public Address sentTo() {
        return via != null ? via : address;
    }

    /** Null for a message that was built from content. */
    public @Nullable MessageFormat format() {
        return format;
    }

    /** The sender's bytes if they are in this format, and null if the message must be converted. */
    public byte @Nullable [] original(MessageFormat wanted) {
        return format != null && format.name().equals(wanted.name()) ? original : null;
    }

    /** The content as sent, without annotations. */
    public Content sentContent() {
        return given != null ? given : requireNonNull(format).decode(requireNonNull(original));
    }

    /**
     * The content, with the annotations among its properties.
     *
     * @throws Refusal if the original bytes cannot be decoded; reject the delivery with its text
     */
    public Content content() {
        if (given != null && annotations.isEmpty()) {
            return given;
        }
        Content known = content;
        if (known == null) {
            known = annotated(sentContent());
            content = known;
        }
        return known;
    }

    /** As {@link #content}, for a receiver of this protocol: with the reply token, and the kind that a setting forces. */
    public Content contentFor(String protocol) {
        return crossed(content(), protocol);
    }

    /** As {@link #contentFor}, without annotations. */
    public Content sentContentFor(String protocol) {
        return crossed(annotations.isEmpty() ? content() : sentContent(), protocol);
    }

    private Content crossed(Content sent, String protocol) {
        if (replyToken == null && forcedKind == null && key == null) {
            return sent;
        }
        boolean foreign = !protocol.equals(origin());
        Content result = sent;
        if (foreign && key != null && sent.properties().stream().anyMatch(Message::carriesKey)) {
            result = sent.withProperties(sent.properties().stream()
                    .filter(property -> !carriesKey(property))
                    .toList());
        }
        if (foreign
                && forcedKind != null
                && sent.kind() == BodyKind.UNSPECIFIED
                && sent.value() instanceof byte[] body) {
            result = result.withBody(Text.isUtf8(body) ? forcedKind : BodyKind.BYTES, body);
        }
        boolean hidden = sent.replyTo() != null && sent.replyTo().name().startsWith(ReplyTokens.QUEUE_PREFIX);
        return replyToken != null && (foreign || hidden) ? ReplyTokens.forResponder(result, replyToken) : result;
    }

    /** For a receiver in another namespace, where its reply address would lead elsewhere: the token takes that place. */
    public Message withTokenAsReplyAddress() {
        return replyToken == null
                ? this
                : toBuilder(ReplyTokens.forResponder(sentContent(), replyToken))
                        .replyToken(null)
                        .build();
    }

    /** Protocols without a key carry it as a property, which other receivers would see twice. */
    private static boolean carriesKey(Property property) {
        return property.name().equalsIgnoreCase("crossdock-key");
    }

    /** The protocol that it came by: its format's name, or what its adapter said. */
    public String origin() {
        return format != null ? format.name() : origin != null ? origin : UNKNOWN_ORIGIN;
    }

    /** Whether it has a reply address. */
    public boolean isRequest() {
        return given != null ? given.replyTo() != null : request;
    }

    /** See {@link ReplyTokens}. */
    public @Nullable String replyToken() {
        return replyToken;
    }

    /** Text or bytes, if a setting decides for a sender that cannot say. */
    public @Nullable BodyKind forcedKind() {
        return forcedKind;
    }

    /** Its place in its sender's trace. Null unless the sender sampled it while the broker was exporting spans. */
    public @Nullable TraceContext trace() {
        return trace;
    }

    /** The sender's properties, for which most formats need not decode the body. Throws as {@link #content} does. */
    public List<Property> sentProperties() {
        return given != null ? given.properties() : requireNonNull(format).sentProperties(requireNonNull(original));
    }

    /** The partition that it is for if it is sent to a log by name, or -1. It is not stored. */
    public int partition() {
        return partition;
    }

    private Content annotated(Content sent) {
        if (annotations.isEmpty()) {
            return sent;
        }
        List<Property> all = new ArrayList<>(sent.properties());
        all.removeIf(
                property -> annotations.stream().anyMatch(added -> added.name().equals(property.name())));
        all.addAll(annotations);
        return sent.withProperties(List.copyOf(all));
    }

    /** Converts once however many receivers ask. The converter must be a constant, and its result immutable. */
    @SuppressWarnings({"unchecked", "ReferenceEquality"})
    public <T> T converted(Function<Message, T> converter) {
        for (Converted known = converted; known != null; known = known.next()) {
            if (known.converter() == converter) {
                return (T) known.value();
            }
        }
        T value = converter.apply(this);
        converted = new Converted(converter, value, converted);
        return value;
    }

    /** Frees what was decoded and converted, which can be several times its own size. Whoever needs that makes it again. */
    public void forgetConversions() {
        content = null;
        converted = null;
    }

    /** Properties that the broker added, such as why it dead-lettered the message. They are not in the original. */
    public List<Property> annotations() {
        return annotations;
    }

    /** Orders messages in a queue, picks a log's partition, and names the value in a last-value queue. */
    public byte @Nullable [] key() {
        return key;
    }

    /** Whether it closes its group, so that the next message with its key may go to any consumer. */
    public boolean endsKey() {
        return endsKey;
    }

    /** The message id or idempotency key, by which a queue with a duplicate window drops repeats. */
    public @Nullable String duplicateId() {
        return duplicateId;
    }

    /** Whether its sender asks that repeats be dropped, which a queue with no window of its own then does for ten minutes. */
    public boolean deduplicated() {
        return deduplicated;
    }

    public long timestampMillis() {
        return timestampMillis;
    }

    public long expiresAtMillis() {
        return expiresAtMillis;
    }

    public boolean isExpired(long nowMillis) {
        return expiresAtMillis != 0 && expiresAtMillis <= nowMillis;
    }

    /** No queue delivers it before this time. Live subscribers and logs get it at once. */
    public long deliverAtMillis() {
        return deliverAtMillis;
    }

    /** From 0 to 255; higher goes first. */
    public int priority() {
        return hasPriority() ? priority : DEFAULT_PRIORITY;
    }

    /** Whether the sender gave one. */
    public boolean hasPriority() {
        return priority >= 0;
    }

    /** 0 for at most once, 1 (the default) for at least once, 2 for exactly once. */
    public int qos() {
        return qos;
    }

    /** The sender's flag, passed on to receivers. Storage follows the destination, not this. */
    public boolean durable() {
        return durable;
    }

    /** Whether it replaces its topic's retained message; with an empty body it clears it. */
    public boolean retain() {
        return retain;
    }

    /** Whether this copy is a retained message, sent because a subscription began. */
    public boolean replayed() {
        return replayed;
    }

    /** Roughly its size, as limits count it. */
    public int sizeBytes() {
        return given != null
                ? Values.sizeBytes(given.value()) + given.propertiesSizeBytes()
                : requireNonNull(original).length;
    }

    /** Collects the fields of a message. */
    public static final class Builder {
        private final @Nullable MessageFormat format;
        private final byte @Nullable [] original;
        private final @Nullable Content content;
        private Address address;
        private Address.@Nullable Exchange via;
        private byte @Nullable [] key;
        private @Nullable String duplicateId;
        private @Nullable String origin;
        private @Nullable String replyToken;
        private @Nullable BodyKind forcedKind;
        private @Nullable TraceContext trace;
        private boolean request;
        private boolean deduplicated;
        private boolean endsKey;
        private int partition = -1;
        private List<Property> annotations = List.of();
        private long timestampMillis;
        private long expiresAtMillis;
        private long deliverAtMillis;
        private int priority = -1;
        private int qos = 1;
        private boolean durable = true;
        private boolean retain;
        private boolean replayed;

        private Builder(
                Address address,
                @Nullable MessageFormat format,
                byte @Nullable [] original,
                @Nullable Content content) {
            this.address = address;
            this.format = format;
            this.original = original;
            this.content = content;
        }

        public Builder address(Address value) {
            address = value;
            return this;
        }

        public Builder via(Address.@Nullable Exchange value) {
            via = value;
            return this;
        }

        /** For a message that is built from content. The name comes from the code, never from a client. */
        public Builder origin(@Nullable String protocol) {
            origin = protocol;
            return this;
        }

        /** Says that the original bytes hold a reply address, which core would otherwise not look for. */
        public Builder request(boolean value) {
            request = value;
            return this;
        }

        /** Only core sets it. */
        public Builder replyToken(@Nullable String value) {
            replyToken = value;
            return this;
        }

        /** Only core sets it. */
        public Builder forcedKind(@Nullable BodyKind value) {
            forcedKind = value;
            return this;
        }

        /** Only core sets it. */
        public Builder trace(@Nullable TraceContext value) {
            trace = value;
            return this;
        }

        public Builder partition(int value) {
            partition = value;
            return this;
        }

        private Builder givenPriority(int value) {
            priority = value;
            return this;
        }

        public Builder key(byte @Nullable [] value) {
            key = value;
            return this;
        }

        public Builder duplicateId(@Nullable String value) {
            duplicateId = value;
            return this;
        }

        public Builder endsKey(boolean value) {
            endsKey = value;
            return this;
        }

        public Builder deduplicated(boolean value) {
            deduplicated = value;
            return this;
        }

        public Builder annotations(List<Property> value) {
            annotations = List.copyOf(value);
            return this;
        }

        public Builder timestampMillis(long value) {
            timestampMillis = value;
            return this;
        }

        public Builder expiresAtMillis(long value) {
            expiresAtMillis = value;
            return this;
        }

        public Builder deliverAtMillis(long value) {
            deliverAtMillis = value;
            return this;
        }

        public Builder priority(int value) {
            priority = Math.max(0, Math.min(255, value));
            return this;
        }

        public Builder qos(int value) {
            qos = value;
            return this;
        }

        public Builder durable(boolean value) {
            durable = value;
            return this;
        }

        public Builder retain(boolean value) {
            retain = value;
            return this;
        }

        public Builder replayed(boolean value) {
            replayed = value;
            return this;
        }

        public Message build() {
            return new Message(this);
        }
    }
}
