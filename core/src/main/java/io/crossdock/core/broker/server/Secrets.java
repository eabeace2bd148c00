package io.crossdock.core.broker.server;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.net.Tls;
import io.crossdock.core.broker.security.ldap.Directory;
import io.crossdock.core.broker.security.token.Issuer;
import io.crossdock.core.broker.security.token.Tokens;
import io.crossdock.core.broker.security.trust.Watched;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.vertx.core.Vertx;
import java.io.Closeable;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What logins are checked against beyond the stored users, and the thread that reads its files again. */
final class Secrets implements Closeable {
    private final @Nullable WatchedFiles<Tokens> tokens;
    private final @Nullable WatchedFiles<Tls> tls;
    private final @Nullable Directory directory;
    private final @Nullable Issuer issuer;
    private final ScheduledExecutorService reloader =
            Executors.newSingleThreadScheduledExecutor(LocalStorage.named("reloader"));

    /** Blocks, and throws a refusal. */
    Secrets(Vertx vertx, Settings settings) {
        issuer = Issuer.load(vertx, settings, LocalStorage.named("issuer"));
        tokens = Tokens.load(vertx, settings);
        tls = Tls.load(vertx, settings);
        directory = Directory.load(vertx, settings);
        long intervalMillis = settings.get(SecuritySettings.RELOAD).toMillis();
        if (intervalMillis > 0) {
            Stream.<WatchedFiles<?>>of(
                            tokens,
                            tls,
                            directory == null ? null : directory.files(),
                            issuer == null ? null : issuer.files())
                    .filter(Objects::nonNull)
                    .forEach(files -> reloader.scheduleWithFixedDelay(
                            files::reload, intervalMillis, intervalMillis, TimeUnit.MILLISECONDS));
        }
    }

    @Nullable
    Watched<Tokens> tokens() {
        return issuer != null ? issuer : tokens;
    }

    @Nullable
    Issuer issuer() {
        return issuer;
    }

    @Nullable
    WatchedFiles<Tls> tls() {
        return tls;
    }

    @Nullable
    Directory directory() {
        return directory;
    }

    /** By the prefix of its settings, whether the last call to each outside source of logins failed. */
    Map<String, Boolean> failing() {
        return Map.of("ldap", directory != null && directory.isFailing(), "oidc", issuer != null && issuer.isFailing());
    }

    @Override
    public void close() {
        reloader.shutdown();
        if (issuer != null) {
            issuer.close();
        }
        if (directory != null) {
            directory.close();
        }
    }
}
