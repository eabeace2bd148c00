package io.crossdock.core.broker.admin;

import io.crossdock.api.Digests;
import io.crossdock.api.ResourceKind;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.StoredPolicy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Fingerprints of definitions, which change when those do. They leave out every secret, so none can be guessed from them. Any thread may ask. */
public record Versions(Catalog catalog, Map<String, ResourceKind> kinds) {
    /** Null if there is no such definition. */
    public @Nullable String of(String kind, String name) {
        Optional<?> definition = switch (kind) {
            case "queues" ->
                Optional.ofNullable(catalog.queue(name))
                        .map(queue -> List.of(
                                queue.id(),
                                queue.spec().settings().values(),
                                queue.spec().subscriptions()));
            case "logs" ->
                Optional.ofNullable(catalog.log(name))
                        .map(log -> List.of(
                                log.id(),
                                log.stated().settings().values(),
                                log.stated().subscriptions()));
            case "exchanges" -> Optional.ofNullable(catalog.exchanges().find(name));
            case "users" ->
                Optional.ofNullable(catalog.accounts().user(name))
                        .map(user -> List.of(user.spec(), user.spec().limits().values()));
            case "roles" ->
                Optional.ofNullable(catalog.roles().find(name))
                        .map(role -> List.of(
                                role.withNames(null),
                                role.names() == null ? "" : role.names().fields()));
            case "namespaces" ->
                Optional.ofNullable(catalog.broker().namespace(name))
                        .map(namespace ->
                                List.of(namespace.id(), namespace.settings().values()));
            case "shares" ->
                Optional.ofNullable(catalog.broker().shares().get(name)).map(share -> share.spec);
            case "policies", "operator-policies" -> resource(StoredPolicy.kind(!kind.equals("policies")), name);
            default -> resource(kind, name);
        };
        return definition
                .map(found -> Digests.fingerprint(kind, name, found.toString()))
                .orElse(null);
    }

    private Optional<?> resource(String kind, String name) {
        return Optional.ofNullable(catalog.resources().find(kind, name)).map(settings -> {
            ResourceKind known = kinds.get(kind);
            return known == null
                    ? settings.values()
                    : List.of(
                            SessionResources.shown(known, settings),
                            settings.values().keySet());
        });
    }
}
