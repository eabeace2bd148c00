package io.crossdock.core.broker.security;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Settings;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.vertx.core.Future;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What all nodes of a broker share and no other broker has: a public id, and the key that signs reply tokens. */
public record Site(String id, byte[] key) {
    private static final String KIND = "site";
    private static final String NAME = "self";

    /** Null until the first node to start has stored it. */
    public static @Nullable Site of(Catalog catalog) {
        Settings stored = catalog.broker().defaultNamespace().resources().find(KIND, NAME);
        return stored == null
                ? null
                : new Site(
                        requireNonNull(stored.values().get("id")),
                        HexFormat.of().parseHex(requireNonNull(stored.values().get("key"))));
    }

    /** Stores a new site unless there is one. The definitions are those of {@code default}. */
    public static Future<Boolean> create(Definitions definitions, Loop from) {
        if (of(definitions.catalog()) != null) {
            return Future.succeededFuture(false);
        }
        byte[] random = new byte[38];
        new SecureRandom().nextBytes(random);
        String hex = HexFormat.of().formatHex(random);
        Settings made = new Settings(Map.of("id", hex.substring(0, 12), "key", hex.substring(12)));
        return definitions.defineResource(from, KIND, NAME, made, false);
    }
}
