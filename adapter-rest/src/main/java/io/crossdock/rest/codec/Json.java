package io.crossdock.rest.codec;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** JSON as maps, lists and plain values. Numbers keep all their digits, and a repeated field is refused. */
public final class Json {
    /** Bounds how many objects one document can turn into. */
    private static final int MAX_TOKENS = 1_000_000;

    private static final int MAX_DEPTH = 300;
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNestingDepth(MAX_DEPTH)
                    .maxTokenCount(MAX_TOKENS)
                    .build())
            .build();

    private Json() {}

    /** Takes UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Throws a refusal that says where it stopped. */
    public static @Nullable Object parse(byte[] bytes) {
        try (JsonParser in = FACTORY.createParser(bytes)) {
            if (in.nextToken() == null) {
                throw Refusal.invalid("the JSON is empty");
            }
            Object value = read(in);
            if (in.nextToken() != null) {
                throw malformed(in.currentTokenLocation(), "there is more after the first value");
            }
            return value;
        } catch (StreamConstraintsException e) {
            throw Refusal.tooLarge(
                    "the JSON is too large: " + e.getOriginalMessage().replaceAll(", from `.*`", ""));
        } catch (JsonEOFException e) {
            throw malformed(e.getLocation(), "it ends too soon");
        } catch (JsonProcessingException e) {
            throw malformed(e.getLocation(), e.getOriginalMessage());
        } catch (IOException | NumberFormatException e) {
            throw malformed(null, String.valueOf(e.getMessage()));
        }
    }

    @SuppressWarnings("unchecked")
    public static Map<String, @Nullable Object> object(@Nullable Object value, String name) {
        if (value instanceof Map) {
            return (Map<String, @Nullable Object>) value;
        }
        throw Refusal.invalid(name + " must be a JSON object");
    }

    public static List<?> array(@Nullable Object value, String name) {
        if (value instanceof List<?> list) {
            return list;
        }
        throw Refusal.invalid(name + " must be a JSON array");
    }

    /** An array with one element for each item. */
    public static <T> List<?> map(Collection<T> items, Function<T, ?> writer) {
        return items.stream().map(writer).toList();
    }

    /** Ends with a line break, so that a shell's prompt does not follow on the same line. */
    public static byte[] line(Object value) {
        byte[] json = Values.json(value);
        byte[] line = Arrays.copyOf(json, json.length + 1);
        line[json.length] = '\n';
        return line;
    }

    private static @Nullable Object read(JsonParser in) throws IOException {
        return switch (in.currentToken()) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> map = new LinkedHashMap<>();
                for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                    in.nextToken();
                    map.put(name, read(in));
                }
                yield map;
            }
            case START_ARRAY -> {
                List<@Nullable Object> list = new ArrayList<>();
                while (in.nextToken() != JsonToken.END_ARRAY) {
                    list.add(read(in));
                }
                yield list;
            }
            case VALUE_NUMBER_INT -> in.getNumberValue();
            case VALUE_NUMBER_FLOAT -> in.getDecimalValue();
            case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
            case VALUE_NULL -> null;
            default -> in.getText();
        };
    }

    private static Refusal malformed(@Nullable JsonLocation at, String why) {
        String where = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
        // Jackson's advice on its own options is of no use to a client.
        String plain =
                why.replaceAll(" \\(not recognized as one since .*|: enable `.*| \\(for \\w+ starting at .*", "");
        return Refusal.invalid("malformed JSON" + where + ": " + Text.printable(plain));
    }
}
