package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.rest.admin.OpenApi;
import io.crossdock.rest.codec.Envelope;
import io.crossdock.rest.codec.HeaderForm;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Endpoint;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.core.json.pointer.JsonPointer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpenApiTest extends RestFixture {
    private JsonObject document;

    @BeforeEach
    void fetch() {
        document = get(OpenApi.PATH).is(200).json();
    }

    @Test
    void describesExactlyTheRoutersRoutesAndTheirParameters() {
        Map<String, Set<String>> documented = new TreeMap<>();
        JsonObject paths = document.getJsonObject("paths");
        for (String path : paths.fieldNames()) {
            JsonObject item = paths.getJsonObject(path);
            assertThat(parameters(item, "path"))
                    .as(path)
                    .containsExactlyInAnyOrderElementsOf(matches("\\{(\\w+)}", path));
            item.fieldNames().stream()
                    .filter(method -> !method.equals("parameters"))
                    .forEach(method -> documented.put(
                            method.toUpperCase(Locale.ROOT) + " " + path,
                            parameters(item.getJsonObject(method), "query")));
        }
        Vertx vertx = Vertx.vertx();
        try {
            Map<String, Set<String>> routed = Routes.router(
                            vertx, Routes.endpoints(Duration.ofSeconds(1), 0), (endpoint, context) -> {})
                    .getRoutes()
                    .stream()
                    .filter(route -> route.methods() != null)
                    .map(route -> route.<Endpoint>getMetadata(Routes.ENDPOINT))
                    .collect(Collectors.toMap(
                            endpoint -> endpoint.method() + " " + endpoint.path(),
                            endpoint -> Set.copyOf(endpoint.query())));
            assertThat(documented).containsExactlyInAnyOrderEntriesOf(routed);
        } finally {
            vertx.close().await();
        }
    }

    @Test
    void everyReferenceResolves() {
        assertThat(matches("\"\\$ref\":\"#([^\"]+)\"", document.encode()))
                .isNotEmpty()
                .allSatisfy(pointer -> assertThat(at(pointer)).isNotNull());
    }

    @Test
    void describesEveryFieldOfAMessage() {
        Set<String> fields = new HashSet<>(JsonForm.FIELDS);
        fields.addAll(JsonForm.READ_ONLY);
        fields.add("unreadable");
        assertThat(at("/components/schemas/Message/properties").fieldNames()).isEqualTo(fields);
        assertThat(parameters(at("/paths/~1v1~1topics~1{topic}/post"), "header"))
                .containsAll(
                        Envelope.FIELDS.stream().map(HeaderForm::headerName).toList());
    }

    @ParameterizedTest
    @CsvSource({"Queue,queues", "Log,logs"})
    void describesEveryFieldOfADefinition(String schema, String path) {
        Set<String> fields = new HashSet<>(
                at("/components/schemas/" + schema + "/properties").fieldNames());
        fields.addAll(
                at("/components/schemas/" + schema + "Settings/properties").fieldNames());
        JsonObject described = put("/v1/" + path + "/a", "").json();
        assertThat(described.fieldNames()).isEqualTo(fields);
        assertThat(described.getJsonObject("status").fieldNames())
                .isEqualTo(at("/components/schemas/" + schema + "/properties/status/properties")
                        .fieldNames());
    }

    private Set<String> parameters(JsonObject holder, String place) {
        return holder.getJsonArray("parameters", new JsonArray()).stream()
                .map(JsonObject.class::cast)
                .map(parameter -> parameter.containsKey("$ref")
                        ? at(parameter.getString("$ref").substring(1))
                        : parameter)
                .filter(parameter -> parameter.getString("in").equals(place))
                .map(parameter -> parameter.getString("name"))
                .collect(Collectors.toSet());
    }

    private JsonObject at(String pointer) {
        return (JsonObject) JsonPointer.from(pointer).queryJson(document);
    }

    private static List<String> matches(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
