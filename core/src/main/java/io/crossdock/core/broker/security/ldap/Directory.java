package io.crossdock.core.broker.security.ldap;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.security.FailedLogins;
import io.crossdock.core.broker.security.Hashing;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.Logins;
import io.crossdock.core.broker.security.PasswordCheck;
import io.crossdock.core.broker.security.StormExecutor;
import io.crossdock.core.broker.security.trust.ServerTrust;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Checks passwords against LDAP or Active Directory, and remembers those that passed for a while. It has threads of its own,
 * so a directory that hangs holds up no other kind of login. Any loop may call it.
 */
public final class Directory implements PasswordCheck {

    private static final int MAX_QUEUED = 2_000;

    private record Passed(Identity identity, long untilMillis) {}

    private final WatchedFiles<SSLSocketFactory> trust;
    private final LdapServers servers;
    private final LdapLookup lookup;
    private final ThreadPoolExecutor threads;
    private final StormExecutor workers;
    private final long cacheMillis;
    private final int cacheSize;
    private final byte[] secret = new byte[32];

    /** By a keyed digest of name and password, oldest first. */
    private final Map<ByteBuffer, Passed> passed = new LinkedHashMap<>();

    private Directory(Vertx vertx, Settings settings) {
        trust = ServerTrust.load(vertx, settings, SecuritySettings.LDAP_CA);
        servers = new LdapServers(settings, trust::current);
        lookup = new LdapLookup(settings);
        cacheMillis = settings.get(SecuritySettings.LDAP_CACHE_TIME).toMillis();
        cacheSize = settings.get(SecuritySettings.LDAP_CACHE_SIZE);
        threads = Hashing.threads("directory", settings.get(SecuritySettings.LDAP_CONNECTIONS), MAX_QUEUED);
        workers = new StormExecutor(threads);
        new SecureRandom().nextBytes(secret);
    }

    /** Null if the settings name no directory. It reads files, connects to nothing, and may throw a refusal. */
    public static @Nullable Directory load(Vertx vertx, Settings settings) {
        if (!settings.get(SecuritySettings.LDAP_URLS).isEmpty()) {
            return new Directory(vertx, settings);
        }
        if (!settings.get(SecuritySettings.LDAP_GROUP_ROLES).isEmpty()) {
            throw Refusal.invalid("ldap.groupRoles needs ldap.urls");
        }
        return null;
    }

    public WatchedFiles<?> files() {
        return trust;
    }

    /** Connects once without waiting, so that a wrong address, authority or search account is logged before a user meets it. */
    public void probe() {
        threads.execute(() -> {
            try {
                servers.ask(server -> {
                    lookup.bindAsSearcher(server);
                    return true;
                });
            } catch (Refusal unavailable) {
                // Each server's problem has been logged.
            }
        });
    }

    /** Whether no server worked the last time that one was needed. */
    public boolean isFailing() {
        return servers.areFailing();
    }

    @Override
    public Future<Identity> check(Loop loop, String user, byte[] password, BooleanSupplier wanted) {
        // A bind with no password succeeds as anonymous (RFC 4513, 5.1.2). Some servers end a password at a NUL.
        if (!UserSpec.isLegalName(user)
                || password.length == 0
                || IntStream.range(0, password.length).anyMatch(i -> password[i] == 0)) {
            return Future.failedFuture(Logins.wrong());
        }
        ByteBuffer key = ByteBuffer.wrap(PasswordHash.digest(256, PasswordHash.hmac(256, secret, user), password));
        Identity known = cached(key);
        if (known != null) {
            return Future.succeededFuture(known);
        }
        long deadlineMillis = FailedLogins.nowMillis() + servers.patienceMillis();
        BooleanSupplier stillWanted = () -> FailedLogins.nowMillis() < deadlineMillis && wanted.getAsBoolean();
        Future<Identity> asked;
        try {
            asked = Calls.offLoop(loop, workers, () -> ask(key, user, password, stillWanted));
        } catch (RejectedExecutionException full) {
            return Future.failedFuture(FailedLogins.tooMany());
        }
        Promise<Identity> answer = Promise.promise();
        Loop.Timer timeout = loop.schedule(servers.patienceMillis(), () -> answer.tryFail(LdapServers.unavailable()));
        asked.onComplete(done -> timeout.cancel())
                .onSuccess(answer::tryComplete)
                .onFailure(answer::tryFail);
        return answer.future();
    }

    private Identity ask(ByteBuffer key, String user, byte[] password, BooleanSupplier wanted) {
        // Of many clients that share a password, only the first few reach the directory.
        Identity known = cached(key);
        if (known != null) {
            return known;
        }
        if (!wanted.getAsBoolean()) {
            throw FailedLogins.tooMany();
        }
        Identity identity = Identity.of(servers.ask(server -> lookup.logIn(server, user, password)), "directory");
        remember(key, identity);
        return identity;
    }

    private synchronized @Nullable Identity cached(ByteBuffer key) {
        Passed known = passed.get(key);
        return known != null && FailedLogins.nowMillis() < known.untilMillis()
                ? known.identity().again()
                : null;
    }

    private synchronized void remember(ByteBuffer key, Identity identity) {
        passed.remove(key);
        passed.put(key, new Passed(identity, FailedLogins.nowMillis() + cacheMillis));
        if (passed.size() > cacheSize) {
            passed.remove(passed.keySet().iterator().next());
        }
    }

    public void close() {
        threads.shutdownNow();
    }
}
