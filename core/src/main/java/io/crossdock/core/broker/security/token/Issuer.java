package io.crossdock.core.broker.security.token;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.SignOn;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.security.FailedLogins;
import io.crossdock.core.broker.security.trust.ServerTrust;
import io.crossdock.core.broker.security.trust.Watched;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the keys of an OpenID Connect issuer, on a thread of its own. It fetches them at an interval, and when none
 * of them signed a token. If that fails, the last keys stay. Any thread may call it.
 */
public final class Issuer implements Watched<Tokens> {
    private static final Logger LOG = LoggerFactory.getLogger(Issuer.class);

    /** Anyone can make up a token, and must not be able to flood the issuer by that. */
    private static final long MIN_PAUSE_MILLIS = 1_000;

    private static final long RETRY_MILLIS = 10_000;

    private final Vertx vertx;
    private final Settings settings;
    private final WatchedFiles<SSLSocketFactory> trust;
    private final Discovery discovery;
    private final long refreshMillis;
    private final long patienceMillis;
    private final ScheduledExecutorService thread;
    private final List<Handler<Tokens>> watchers = new CopyOnWriteArrayList<>();
    private volatile Tokens current;
    private volatile String lastProblem = "";
    private volatile @Nullable SignOn signOn;

    /** Whether the fetch that has been asked for, and has not begun, will have worked. */
    private @Nullable CompletableFuture<Boolean> next;

    private long notBeforeMillis = FailedLogins.nowMillis();

    // Only the fetching thread uses these.
    private JsonArray keys = new JsonArray();

    private @Nullable ScheduledFuture<?> timer;

    private Issuer(Vertx vertx, Settings settings, ThreadFactory threads) {
        this.vertx = vertx;
        this.settings = settings;
        trust = ServerTrust.load(vertx, settings, SecuritySettings.OIDC_CA);
        discovery = new Discovery(settings, trust::current);
        refreshMillis = settings.get(SecuritySettings.OIDC_REFRESH).toMillis();
        long timeoutMillis = settings.get(SecuritySettings.OIDC_TIMEOUT).toMillis();
        if (refreshMillis == 0 || timeoutMillis == 0) {
            throw Refusal.invalid("oidc.refreshInterval and oidc.timeout must be above zero");
        }
        patienceMillis = MIN_PAUSE_MILLIS + timeoutMillis;
        current = Tokens.ofIssuer(vertx, settings, keys);
        thread = Executors.newSingleThreadScheduledExecutor(threads);
    }

    /** Null if the settings name no issuer. It reads files, connects to nothing, and may throw a refusal. */
    public static @Nullable Issuer load(Vertx vertx, Settings settings, ThreadFactory threads) {
        boolean wanted = !settings.get(SecuritySettings.OIDC_ISSUER).isEmpty();
        if (wanted == settings.get(SecuritySettings.OIDC_AUDIENCE).isEmpty()) {
            throw Refusal.invalid("oidc.issuer and oidc.audience go together");
        }
        for (Setting<String> other : List.of(
                SecuritySettings.JWT_KEYS,
                SecuritySettings.JWT_SECRET,
                SecuritySettings.JWT_ISSUER,
                SecuritySettings.JWT_AUDIENCE)) {
            if (wanted && !settings.get(other).isEmpty()) {
                throw Refusal.invalid("give oidc.issuer or " + other.key() + ", not both");
            }
        }
        if (!wanted && !settings.get(SecuritySettings.OIDC_CONSOLE_CLIENT).isEmpty()) {
            throw Refusal.invalid("oidc.consoleClientId needs oidc.issuer");
        }
        return wanted ? new Issuer(vertx, settings, threads) : null;
    }

    public WatchedFiles<?> files() {
        return trust;
    }

    @Override
    public Tokens current() {
        return current;
    }

    @Override
    public List<Handler<Tokens>> watchers() {
        return watchers;
    }

    /** As {@link #refresh}, with the answer on the loop. */
    Future<Boolean> fetchFor(Loop loop) {
        Promise<Boolean> answer = Promise.promise();
        refresh().thenAccept(fetched -> loop.execute(() -> answer.complete(fetched)));
        return answer.future();
    }

    /** Whether the last fetch failed. */
    public boolean isFailing() {
        return !lastProblem.isEmpty();
    }

    /** Asks for a fetch, which all who ask before it begins share. The result tells whether it worked in time. */
    public synchronized CompletableFuture<Boolean> refresh() {
        if (next == null) {
            CompletableFuture<Boolean> result = new CompletableFuture<>();
            try {
                thread.schedule(
                        () -> result.complete(fetch()),
                        notBeforeMillis - FailedLogins.nowMillis(),
                        TimeUnit.MILLISECONDS);
            } catch (RejectedExecutionException closed) {
                result.complete(false);
            }
            next = result.completeOnTimeout(false, patienceMillis, TimeUnit.MILLISECONDS);
        }
        return next;
    }

    private boolean fetch() {
        synchronized (this) {
            next = null;
            notBeforeMillis = FailedLogins.nowMillis() + MIN_PAUSE_MILLIS;
        }
        String problem = "";
        try {
            JsonObject configuration = discovery.configuration();
            signOn = signOnOf(configuration);
            if (!(discovery.keys(configuration).getValue("keys") instanceof JsonArray latest)) {
                throw new IOException("its jwks_uri gives no JWK set");
            }
            takeUp(latest);
        } catch (IOException | RuntimeException e) {
            problem = Text.printable(e.toString());
            if (!problem.equals(lastProblem) && !thread.isShutdown()) {
                LOG.warn("The keys of oidc.issuer cannot be fetched, so the last ones stay in use: {}", problem);
            }
        }
        if (problem.isEmpty() && isFailing()) {
            LOG.info("The keys of oidc.issuer can be fetched again");
        }
        lastProblem = problem;
        if (timer != null) {
            timer.cancel(false);
        }
        long pauseMillis = problem.isEmpty() ? refreshMillis : Math.min(refreshMillis, RETRY_MILLIS);
        timer = thread.schedule(this::refresh, pauseMillis, TimeUnit.MILLISECONDS);
        return problem.isEmpty();
    }

    private @Nullable SignOn signOnOf(JsonObject configuration) {
        String client = settings.get(SecuritySettings.OIDC_CONSOLE_CLIENT);
        URI authorization = discovery.endpoint(configuration, "authorization_endpoint");
        URI token = discovery.endpoint(configuration, "token_endpoint");
        return client.isEmpty() || authorization == null || token == null
                ? null
                : new SignOn(
                        settings.get(SecuritySettings.OIDC_ISSUER),
                        authorization,
                        token,
                        client,
                        settings.get(SecuritySettings.OIDC_CONSOLE_SCOPE));
    }

    public @Nullable SignOn signOn() {
        return signOn;
    }

    private void takeUp(JsonArray latest) {
        if (!latest.equals(keys)) {
            Tokens made = Tokens.ofIssuer(vertx, settings, latest);
            keys = latest;
            current = made;
            watchers.forEach(watcher -> watcher.handle(made));
            LOG.info("Took up the keys of oidc.issuer: {} of {} can sign tokens", made.keyCount(), latest.size());
        }
    }

    public void close() {
        thread.shutdownNow();
    }
}
