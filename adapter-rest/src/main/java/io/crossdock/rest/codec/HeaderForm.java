package io.crossdock.rest.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.rest.config.RestSettings;
import io.vertx.core.MultiMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A message as a raw body, with its envelope in headers. Values are UTF-8. One that a header cannot hold, such as one
 * with a line break, is percent-encoded between {@code %"} and {@code "}, in the manner of RFC 9651's display strings.
 */
public final class HeaderForm {
    public static final String IDEMPOTENCY_KEY = "Idempotency-Key";

    /** What the header form loses of a message. The JSON form loses nothing, and so has no mapping. */
    public static final Mapping MAPPING =
            new Mapping(RestSettings.NAME, List.of(Field.PROPERTY_TYPE), HeaderForm::show);

    private static final String PREFIX = "Crossdock-";
    private static final String PROPERTY = PREFIX + "Property-";
    private static final String ENCODED_START = "%\"";
    /** Common clients refuse a response with 16 KiB of headers, or 100 of them. */
    private static final int MAX_HEADER_BYTES = 12 * 1024;

    private static final int MAX_HEADERS = 90;

    /** W3C trace context keeps its own header names, where tracing libraries look for it. */
    private static final Set<String> TRACE_CONTEXT = Set.of(Message.TRACEPARENT_PROPERTY, "tracestate");

    private static final Pattern WORD_START = Pattern.compile("(?=[A-Z])");
    private static final Pattern PLAIN_CONTENT_TYPE = Pattern.compile("[!-~][ -~]{0,255}");
    private static final Map<String, String> FIELDS_BY_HEADER = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    static {
        Envelope.FIELDS.forEach(field -> FIELDS_BY_HEADER.put(headerName(field), field));
        FIELDS_BY_HEADER.put(IDEMPOTENCY_KEY, "idempotencyKey");
        FIELDS_BY_HEADER.put("Content-Type", "contentType");
    }

    private HeaderForm() {}

    /** {@code correlationId} travels as {@code Crossdock-Correlation-Id}. */
    public static String headerName(String field) {
        return PREFIX
                + Character.toUpperCase(field.charAt(0))
                + WORD_START.matcher(field.substring(1)).replaceAll("-");
    }

    /** Whether it says something about the message. The namespace is the request's. */
    public static boolean isOurs(String header) {
        return startsWith(header, PREFIX) && !header.equalsIgnoreCase(PREFIX + "Namespace");
    }

    public static Message read(Address to, MultiMap headers, byte[] body, long nowMillis) {
        Map<String, Object> fields = new HashMap<>();
        List<Property> properties = new ArrayList<>();
        for (Map.Entry<String, String> header : headers) {
            String name = header.getKey();
            String field = FIELDS_BY_HEADER.get(name);
            if (field != null) {
                Object value = field.equals("key") ? bytes(name, header.getValue()) : text(name, header.getValue());
                if (fields.put(field, value) != null) {
                    throw Refusal.invalid("the header " + name + " is given twice");
                }
            } else if (startsWith(name, PROPERTY) && name.length() > PROPERTY.length()) {
                // Clients and proxies change the case of header names, so only one case can be relied on.
                String property = name.substring(PROPERTY.length()).toLowerCase(Locale.ROOT);
                properties.add(Property.untyped(Percent.decodeText(property, name), text(name, header.getValue())));
            } else if (TRACE_CONTEXT.contains(name.toLowerCase(Locale.ROOT))) {
                properties.add(Property.untyped(name.toLowerCase(Locale.ROOT), text(name, header.getValue())));
            } else if (isOurs(name)) {
                throw Refusal.invalid("unknown header " + Text.quote(name) + "; use " + PROPERTY + "NAME, "
                        + String.join(", ", FIELDS_BY_HEADER.keySet()));
            }
        }
        BodyKind kind = kind(Fields.optionalText(fields, "contentType"), body);
        return Envelope.message(to, Content.of(kind, body), properties, fields, nowMillis);
    }

    public static String text(String name, String value) {
        return Percent.utf8(bytes(name, value), "the header " + name);
    }

    /**
     * Writes the delivery's fields, then as much of the envelope as clients can take.
     *
     * @return how many fields and properties were left out
     */
    public static int write(Message message, Map<String, Object> delivery, MultiMap headers) {
        Map<String, Object> fields = new LinkedHashMap<>(delivery);
        Envelope.putIfPresent(fields, "body", message.content().value() == null ? "none" : null);
        Envelope.putIfPresent(fields, "key", message.key());
        fields.putAll(Envelope.describe(message));
        List<Map.Entry<String, String>> all = new ArrayList<>();
        fields.forEach((field, value) -> all.add(Map.entry(headerName(field), encode(Values.bytes(value)))));
        for (Property property : message.content().properties()) {
            String name = Percent.encode(property.name().getBytes(UTF_8), HeaderForm::isNameCharacter);
            all.add(Map.entry(
                    TRACE_CONTEXT.contains(property.name()) ? name : PROPERTY + name,
                    encode(property.text().getBytes(UTF_8))));
        }
        int sizeBytes = 0;
        int written = 0;
        for (Map.Entry<String, String> header : all) {
            int headerBytes = header.getKey().length() + header.getValue().length();
            if (written < MAX_HEADERS && sizeBytes + headerBytes <= MAX_HEADER_BYTES) {
                headers.add(header.getKey(), header.getValue());
                sizeBytes += headerBytes;
                written++;
            }
        }
        if (written < all.size()) {
            headers.add(PREFIX + "Omitted", String.valueOf(all.size() - written));
        }
        return all.size() - written;
    }

    /** Writes the envelope and the content type, counts what was lost, and returns the body. */
    public static byte[] deliver(AdapterHost host, Message message, Map<String, Object> delivery, MultiMap headers) {
        Content content = message.contentFor(RestSettings.NAME);
        int omitted = write(message, delivery, headers);
        if (omitted > 0) {
            host.counter("rest.headers.omitted").add(omitted);
        }
        host.conversions().delivered(MAPPING, message);
        headers.set("Content-Type", contentType(content));
        return Objects.requireNonNullElse(content.body(), new byte[0]);
    }

    private static Map<String, @Nullable Object> show(Message message) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .set("Content-Type", contentType(message.contentFor(RestSettings.NAME)));
        write(message, Map.of(), headers);
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        headers.forEach((name, value) -> fields.put(name, new String(value.getBytes(ISO_8859_1), UTF_8)));
        return fields;
    }

    static String contentType(Content content) {
        String given = Envelope.contentType(content);
        if (given != null && PLAIN_CONTENT_TYPE.matcher(given).matches()) {
            return given;
        }
        return content.isText() ? "text/plain; charset=utf-8" : "application/octet-stream";
    }

    /** curl sends the form type unless it is told otherwise, so that type says nothing about the body. */
    public static BodyKind kind(@Nullable String contentType, byte[] body) {
        if (contentType == null || startsWith(contentType, "application/x-www-form-urlencoded")) {
            return BodyKind.UNSPECIFIED;
        }
        return Content.isTextual(contentType) && Text.isUtf8(body) ? BodyKind.TEXT : BodyKind.BYTES;
    }

    private static byte[] bytes(String name, String value) {
        if (value.length() > 2 && value.startsWith(ENCODED_START) && value.endsWith("\"")) {
            return Percent.decode(value.substring(2, value.length() - 1), "the header " + name);
        }
        return value.getBytes(ISO_8859_1);
    }

    private static String encode(byte[] value) {
        String raw = new String(value, ISO_8859_1);
        boolean fits = Text.isUtf8(value)
                && new String(value, UTF_8).chars().noneMatch(Character::isISOControl)
                && !raw.startsWith(" ")
                && !raw.endsWith(" ")
                && !raw.startsWith(ENCODED_START);
        return fits ? raw : ENCODED_START + Percent.encode(value, c -> c >= ' ' && c <= '~' && c != '"') + '"';
    }

    private static boolean isNameCharacter(int c) {
        return c > 0 && (Character.isLetterOrDigit(c) || c == '-' || c == '_' || c == '.');
    }

    private static boolean startsWith(String text, String prefix) {
        return text.regionMatches(true, 0, prefix, 0, prefix.length());
    }
}
