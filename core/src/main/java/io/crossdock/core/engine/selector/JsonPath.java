package io.crossdock.core.engine.selector;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads one value of a JSON body, as in {@code $.items[0].price}, without building the rest. */
final class JsonPath implements Expression {
    private static final JsonFactory JSON = new JsonFactory();
    private static final Pattern STEP = Pattern.compile("\\.([^.\\[\\]]+)|\\[(\\d{1,9})]");

    /** An object or an array: it is not null, and equals nothing. */
    private static final Object STRUCTURE = new Object();

    private final List<Object> steps = new ArrayList<>();

    JsonPath(String path) {
        Matcher step = STEP.matcher(path);
        for (int at = 1; at < path.length(); at = step.end()) {
            if (!step.region(at, path.length()).lookingAt()) {
                throw Refusal.invalid("the JSON path " + Text.quote(path) + " must look like $.items[0].price");
            }
            steps.add(step.group(1) != null ? step.group(1) : Integer.valueOf(step.group(2)));
        }
    }

    @Override
    public @Nullable Object evaluate(Fields fields) {
        byte[] body = fields.message().content().body();
        if (body == null) {
            return null;
        }
        try (JsonParser json = JSON.createParser(body)) {
            json.nextToken();
            for (Object step : steps) {
                if (!(step instanceof Integer index ? enterItem(json, index) : enterField(json, step))) {
                    return null;
                }
            }
            return value(json);
        } catch (IOException notJson) {
            return null;
        }
    }

    private static boolean enterField(JsonParser json, Object name) throws IOException {
        if (json.currentToken() != JsonToken.START_OBJECT) {
            return false;
        }
        for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
            json.nextToken();
            if (field.equals(name)) {
                return true;
            }
            json.skipChildren();
        }
        return false;
    }

    private static boolean enterItem(JsonParser json, int index) throws IOException {
        if (json.currentToken() != JsonToken.START_ARRAY) {
            return false;
        }
        for (int i = 0; json.nextToken() != JsonToken.END_ARRAY; i++) {
            if (i == index) {
                return true;
            }
            json.skipChildren();
        }
        return false;
    }

    private static @Nullable Object value(JsonParser json) throws IOException {
        return switch (json.currentToken()) {
            case VALUE_STRING -> json.getText();
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> json.getNumberValue();
            case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
            case VALUE_NULL -> null;
            default -> STRUCTURE;
        };
    }
}
