package io.crossdock.core.broker.schema;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.networknt.schema.Error;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import com.networknt.schema.path.PathType;
import com.networknt.schema.regex.RegularExpression;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A compiled JSON Schema. Only this class names the validator, so that a broker without schemas never loads it. */
final class JsonSchema {
    private static final int MAX_DETAIL_CHARS = 500;
    private static final String DEFAULT_DIALECT = "https://json-schema.org/draft/2020-12/schema";

    /** The dialects' own schemas, which the library has in its jar. Nothing else is ever loaded. */
    private static final Pattern BUILT_IN = Pattern.compile("(https?://json-schema\\.org/|classpath:)draft[\\w/-]+#?");

    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private final Schema schema;

    /** Throws a refusal if the text is no schema, or refers to another document. */
    JsonSchema(String text) {
        SchemaRegistryConfig config = SchemaRegistryConfig.builder()
                .pathType(PathType.JSON_PATH)
                .locale(Locale.ENGLISH)
                .regularExpressionFactory(JsonSchema::boundedPattern)
                .build();
        SchemaRegistry registry = SchemaRegistry.withDefaultDialect(
                SpecificationVersion.DRAFT_2020_12,
                builder -> builder.schemaRegistryConfig(config)
                        .schemaLoader(loader -> loader.allow(
                                iri -> BUILT_IN.matcher(iri.toString()).matches())));
        try {
            JsonNode document = JSON.readTree(text);
            Schema dialect = registry.getSchema(
                    SchemaLocation.of(document.path("$schema").asText(DEFAULT_DIALECT)));
            String fault = describe(dialect.validate(document));
            if (fault != null) {
                throw Refusal.invalid("schema: " + fault);
            }
            schema = registry.getSchema(document);
            schema.initializeValidators();
        } catch (Refusal refusal) {
            throw refusal;
        } catch (JsonProcessingException e) {
            throw Refusal.invalid("schema: it is not JSON: " + shortened(e.getOriginalMessage()));
        } catch (RuntimeException | StackOverflowError e) {
            throw Refusal.invalid("schema: it cannot be used, and may refer only to itself: "
                    + shortened(String.valueOf(e.getMessage())));
        }
    }

    /** Where and why a body fails, or null if it is valid. */
    @Nullable
    String fault(byte @Nullable [] body) {
        try {
            JsonNode document = JSON.readTree(body == null ? new byte[0] : body);
            return document.isMissingNode()
                    ? "$: there is no body"
                    : describe(schema.validate(document, run -> run.executionConfig(config -> config.failFast(true))));
        } catch (IOException e) {
            String why = e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.toString();
            return "$: the body is not JSON: " + shortened(why);
        } catch (RuntimeException | StackOverflowError e) {
            return "$: the body cannot be checked: "
                    + shortened(e.getMessage() == null ? "it nests too deep" : e.getMessage());
        }
    }

    private static @Nullable String describe(List<Error> errors) {
        return errors.isEmpty()
                ? null
                : shortened(errors.get(0).getInstanceLocation() + ": "
                        + errors.get(0).getMessage());
    }

    private static String shortened(String text) {
        return Text.printable(text.substring(0, Math.min(text.length(), MAX_DETAIL_CHARS)));
    }

    private static RegularExpression boundedPattern(String regex) {
        Pattern pattern = Pattern.compile(regex);
        return value -> pattern.matcher(new Metered(value)).find();
    }

    /** Ends a match that backtracks without bound, which a sender could otherwise use to stall a loop. */
    private static final class Metered implements CharSequence {
        private final String text;
        private long readsLeft;

        Metered(String text) {
            this.text = text;
            this.readsLeft = 100_000 + 100L * text.length();
        }

        @Override
        public char charAt(int index) {
            if (readsLeft-- == 0) {
                throw Refusal.invalid("a pattern takes too many steps on it");
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
