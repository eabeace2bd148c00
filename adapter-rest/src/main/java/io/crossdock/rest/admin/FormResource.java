package io.crossdock.rest.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.LogSettings;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.rest.codec.Documents;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.webhook.Webhooks;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a tool needs in order to build its forms: the declarations of settings, and what its user may do. */
public final class FormResource {
    private FormResource() {}

    public static Future<?> settings(Call call) {
        Map<String, List<Setting<?>>> all = new TreeMap<>(Map.of(
                "queues", QueueSettings.all(),
                "logs", LogSettings.all(),
                "namespaces", NamespaceSettings.all(),
                "users", UserSettings.all()));
        Stream.of("bridges", Webhooks.KIND)
                .forEach(kind -> all.put(kind, call.admin().resources().settings(kind)));
        Map<String, Object> document = new LinkedHashMap<>();
        all.forEach((kind, settings) -> document.put(kind, Json.map(settings, FormResource::write)));
        return call.json(200, document);
    }

    private static Map<String, Object> write(Setting<?> setting) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of("key", setting.key()));
        fields.put("type", Documents.write(setting.type()));
        fields.put("default", Settings.NONE.print(setting));
        fields.put("help", setting.help());
        fields.put("choices", setting.choices());
        return fields;
    }

    public static Future<?> rights(Call call) {
        String given = call.query().text("address", "");
        String exchange = Grant.Kind.EXCHANGE.spell("");
        Address address = given.startsWith(exchange)
                ? Address.Exchange.named(given.substring(exchange.length()))
                : Address.parse(given);
        return call.field("rights", call.admin().abilities().rightsTo(address).map(Documents::write));
    }
}
