package io.crossdock.rest.admin;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.LogSettings;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;

/** The API's description: openapi.yaml, with the settings of queues and logs filled in from their declarations. */
public final class OpenApi {
    public static final String PATH = "/openapi.json";

    private OpenApi() {}

    public static Future<?> serve(Call call) {
        return call.offLoop(() -> Loaded.DOCUMENT).compose(document -> call.json(200, document));
    }

    /** Read on first use, to keep it out of the broker's start. */
    private static final class Loaded {
        static final Map<String, ?> DOCUMENT = load();
    }

    private static Map<String, ?> load() {
        try (InputStream in = requireNonNull(OpenApi.class.getResourceAsStream("/io/crossdock/rest/openapi.yaml"))) {
            LoaderOptions options = new LoaderOptions();
            options.setMaxAliasesForCollections(1_000);
            Map<String, ?> document = new Yaml(new SafeConstructor(options)).load(in);
            Map<String, @Nullable Object> schemas = Json.object(
                    Json.object(document.get("components"), "components").get("schemas"), "schemas");
            schemas.put("QueueSettings", schema(QueueSettings.all()));
            schemas.put("LogSettings", schema(LogSettings.all()));
            return document;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Map<String, Object> schema(List<Setting<?>> settings) {
        Map<String, Object> properties = new LinkedHashMap<>();
        for (Setting<?> setting : settings) {
            Object type = switch (setting.type()) {
                case FLAG -> "boolean";
                case NUMBER -> "integer";
                case SIZE -> List.of("string", "integer");
                default -> "string";
            };
            Object value = Definitions.value(Settings.NONE, setting);
            properties.put(
                    setting.key(),
                    new TreeMap<>(Map.of("type", type, "description", setting.help(), "default", value)));
        }
        return Map.of("type", "object", "properties", properties);
    }
}
