package io.crossdock.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the application wrote, in no protocol's terms. Arrays are shared: do not change them.
 *
 * @param value a byte[], a Map for {@link BodyKind#MAP}, a List for {@link BodyKind#LIST}, or null for no body
 * @param messageId a String, byte[], UUID or Long, as is {@code correlationId}
 * @param type the application's name for this kind of message: JMSType, or AMQP's subject
 */
public record Content(
        BodyKind kind,
        @Nullable Object value,
        @Nullable String contentType,
        List<Property> properties,
        @Nullable Object messageId,
        @Nullable Object correlationId,
        @Nullable Address replyTo,
        @Nullable String type) {

    public static Content of(BodyKind kind, @Nullable Object value) {
        return new Content(kind, value, null, List.of(), null, null, null, null);
    }

    public static Content text(String text) {
        return of(BodyKind.TEXT, text.getBytes(UTF_8));
    }

    /** Whether a content type says that the body is text. */
    public static boolean isTextual(@Nullable String contentType) {
        if (contentType == null) {
            return false;
        }
        String media = contentType.split(";", -1)[0].strip().toLowerCase(Locale.ROOT);
        return media.startsWith("text/")
                || Stream.of("/json", "+json", "/xml", "+xml", "/yaml", "/x-ndjson")
                        .anyMatch(media::endsWith);
    }

    /** The body as bytes: JSON for a map or a list, and null if there is none. */
    public byte @Nullable [] body() {
        return value == null ? null : Values.bytes(value);
    }

    /** Whether a receiver that tells text from bytes should get text. */
    public boolean isText() {
        if (kind == BodyKind.TEXT) {
            return true;
        }
        if (!(value instanceof byte[] bytes) || kind == BodyKind.OBJECT) {
            return false;
        }
        return isTextual(contentType) ? Text.isUtf8(bytes) : kind == BodyKind.UNSPECIFIED && Text.looksLikeText(bytes);
    }

    /** The kind for a receiver whose bodies have types. Text that is not UTF-8 would break it, so that is bytes. */
    public BodyKind typedKind() {
        if (value instanceof byte[] bytes && kind != BodyKind.OBJECT) {
            return isText() && Text.isUtf8(bytes) ? BodyKind.TEXT : BodyKind.BYTES;
        }
        return kind == BodyKind.UNSPECIFIED ? BodyKind.NONE : kind;
    }

    /** The value of the last property of this name. */
    public @Nullable Object property(String name) {
        for (int i = properties.size() - 1; i >= 0; i--) {
            if (properties.get(i).name().equals(name)) {
                return properties.get(i).value();
            }
        }
        return null;
    }

    public Content withProperties(List<Property> replacement) {
        return new Content(kind, value, contentType, replacement, messageId, correlationId, replyTo, type);
    }

    /** Roughly the bytes that all but the body takes. */
    public int propertiesSizeBytes() {
        int size = Values.sizeBytes(contentType)
                + Values.sizeBytes(messageId)
                + Values.sizeBytes(correlationId)
                + Values.sizeBytes(type)
                + (replyTo == null ? 0 : replyTo.name().length());
        for (int i = 0; i < properties.size(); i++) {
            size += 1
                    + properties.get(i).name().length()
                    + Values.sizeBytes(properties.get(i).value());
        }
        return size;
    }

    public Content withBody(BodyKind newKind, @Nullable Object newValue) {
        return new Content(newKind, newValue, contentType, properties, messageId, correlationId, replyTo, type);
    }

    public Content withIds(@Nullable Object message, @Nullable Object correlation) {
        return new Content(kind, value, contentType, properties, message, correlation, replyTo, type);
    }

    /** The same body and properties, with the fields that tie a reply to its request replaced. */
    public Content asRequest(@Nullable Object id, @Nullable Object correlation, Address replyAddress) {
        return new Content(kind, value, contentType, properties, id, correlation, replyAddress, type);
    }
}
