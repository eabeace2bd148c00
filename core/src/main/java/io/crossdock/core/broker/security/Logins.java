package io.crossdock.core.broker.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Client;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.engine.catalog.Account;
import io.vertx.core.Future;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks passwords, tokens and certificates. Any loop may call it, and gets its answer there. */
public final class Logins {
    /** A fast, keyed digest of the password that last matched a hash. */
    private record Verified(PasswordHash hash, byte[] digest) {}

    /** Stores a new hash in place of one that was imported. */
    @FunctionalInterface
    public interface Upgrades {
        void replace(Loop from, String user, PasswordHash imported, PasswordHash own);
    }

    private final Permissions permissions;
    private final @Nullable TokenCheck tokens;
    private final @Nullable PasswordCheck directory;
    private final Upgrades upgrades;
    private final LongAdder refused;
    private final byte[] adminPassword;

    private final FailedLogins failures;
    private final Map<String, Verified> verified = new ConcurrentHashMap<>();
    private final byte[] secret = new byte[32];
    private volatile @Nullable PasswordHash adminHash;

    public Logins(
            Settings settings,
            Permissions permissions,
            @Nullable TokenCheck tokens,
            @Nullable PasswordCheck directory,
            Upgrades upgrades,
            LongAdder refused) {
        this.directory = directory;
        this.permissions = permissions;
        this.tokens = tokens;
        this.upgrades = upgrades;
        this.refused = refused;
        adminPassword = settings.get(BrokerSettings.ADMIN_PASSWORD).getBytes(UTF_8);

        failures =
                new FailedLogins(settings.get(SecuritySettings.MAX_LOGIN_DELAY).toMillis());
        new SecureRandom().nextBytes(secret);
    }

    /** With no user defined, any login is accepted. A slow check is left out once its client is no longer {@code waiting}. */
    public Future<Identity> check(
            Loop loop,
            Client client,
            @Nullable String user,
            byte @Nullable [] password,
            @Nullable String certified,
            BooleanSupplier waiting) {
        if (!permissions.loginsRequired()) {
            return Future.succeededFuture(Identity.of(Principal.OPEN, "none"));
        }
        if (password != null && password.length > 0) {
            String key = FailedLogins.key(client, user);
            if (tokens != null && tokens.recognizes(password)) {
                // A signature cannot be guessed, so one client's stale token need not slow the others.
                TokenCheck keys = tokens;
                return slowed(
                        loop, client, user, () -> keys.check(loop, password).map(this::unlessPosingAsAdmin));
            }
            String name = Objects.requireNonNullElse(user, "");
            return attempt(loop, client, user, () -> checkPassword(loop, key, name, password, waiting));
        }
        boolean unnamed = user == null || user.isEmpty();
        if (certified != null && (unnamed || certified.equals(user))) {
            Supplier<Future<Identity>> lookUp = () -> permissions.account(certified) != null
                    ? Future.succeededFuture(Identity.of(certified, "certificate"))
                    : Future.failedFuture(
                            Refusal.badLogin("the certificate is for " + Text.quote(certified) + ", who is no user"));
            return slowed(loop, client, certified, lookUp);
        }
        if (!unnamed) {
            return slowed(loop, client, user, () -> Future.failedFuture(wrong()));
        }
        // Many clients try an empty login before they give a password, so it does not count as a failure.
        return permissions.account(UserSpec.ANONYMOUS) != null
                ? Future.succeededFuture(Identity.of(UserSpec.ANONYMOUS, "none"))
                : Future.failedFuture(Refusal.badLogin("a user name and password are needed"));
    }

    /** At many issuers users pick their own names, so a name alone must not make an administrator. */
    private Identity unlessPosingAsAdmin(Identity token) {
        Account account = permissions.account(Principal.name(token.principal()));
        List<String> roles = Principal.roles(token.principal());
        if (account != null
                && (roles == null
                        ? account.spec()
                                .everywhere()
                                .anyMatch(where -> account.spec().rolesIn(where).contains(RoleSpec.ADMIN))
                        : account.spec().isAdmin() && !roles.contains(RoleSpec.ADMIN))) {
            throw TokenCheck.refused("names an administrator, and does not list the role admin in jwt.rolesClaim");
        }
        return token;
    }

    Future<Identity> attempt(Loop loop, Client client, @Nullable String user, Supplier<Future<Identity>> check) {
        return failures.turn(loop, FailedLogins.key(client, user))
                .onFailure(tooMany -> refused.increment())
                .compose(turn -> slowed(loop, client, user, check));
    }

    private Future<Identity> slowed(Loop loop, Client client, @Nullable String user, Supplier<Future<Identity>> check) {
        long startMillis = FailedLogins.nowMillis();
        return check.get().recover(failure -> {
            Refusal refusal = Refusal.from(failure);
            refused.increment();
            if (refusal.reason() != Reason.BAD_LOGIN) {
                return Future.failedFuture(refusal);
            }
            // A name that is no user's may be a password in the wrong field.
            String name = user != null && permissions.account(user) != null ? user : "(unknown)";
            Audit.record("login-failed", name, client, refusal.detail());
            long waitMillis = startMillis + failures.failed(FailedLogins.key(client, user)) - FailedLogins.nowMillis();
            return Future.future(answer -> loop.schedule(Math.max(0, waitMillis), () -> answer.fail(refusal)));
        });
    }

    private Future<Identity> checkPassword(
            Loop loop, String key, String user, byte[] password, BooleanSupplier waiting) {
        Account account = permissions.account(user);
        if (account == null && directory != null) {
            BooleanSupplier flooded = failures.floodWatch(key);
            return directory
                    .check(loop, user, password, () -> waiting.getAsBoolean() && !flooded.getAsBoolean())
                    .map(this::whileNameIsFree);
        }
        Identity identity = byPassword(user, "password", account == null ? null : account.password());
        if (account != null && account.spec().source() == UserSpec.Source.SETTINGS) {
            // The time that this comparison takes depends only on its first argument.
            return MessageDigest.isEqual(password, adminPassword)
                    ? Future.succeededFuture(identity.again())
                    : Future.failedFuture(wrong());
        }
        PasswordHash hash = account == null ? null : account.password();
        if (hash == null) {
            verified.remove(user);
            return Future.failedFuture(wrong());
        }
        byte[] digest = PasswordHash.digest(256, secret, password);
        if (isVerified(user, hash, digest)) {
            return Future.succeededFuture(identity.again());
        }

        BooleanSupplier flooded = failures.floodWatch(key);
        return Hashing.run(loop, () -> {
            // Of many clients that share a password, only the first pays.
            if (isVerified(user, hash, digest)) {
                return identity.again();
            }
            if (!waiting.getAsBoolean() || flooded.getAsBoolean()) {
                throw FailedLogins.tooMany();
            }
            if (!hash.matches(password)) {
                throw wrong();
            }
            verified.put(user, new Verified(hash, digest));
            if (hash.isImported()) {
                PasswordHash own = hash.renew(new String(password, UTF_8), permissions.iterations());
                loop.execute(() -> upgrades.replace(loop, user, hash, own));
            }
            return identity;
        });
    }

    /** What a user owns goes by its name, so a directory's user cannot have that of one of the broker's own. */
    private Identity whileNameIsFree(Identity outside) {
        String name = Principal.name(outside.principal());
        return outside.until(() -> name.equals(UserSpec.ANONYMOUS) || permissions.account(name) != null
                ? "a user of the broker's own has its name"
                : null);
    }

    /** Null if the user has no stored password. */
    @Nullable
    PasswordHash storedHash(String user) {
        Account account = permissions.account(user);
        return account == null ? null : account.password();
    }

    /** A login that lasts as long as the stored password that it was checked against. A deleted user is found by its rights. */
    Identity byPassword(String user, String method, @Nullable PasswordHash checked) {
        return Identity.of(user, method).until(() -> {
            PasswordHash now = storedHash(user);
            return checked == null || now == null || now.isOfSamePassword(checked)
                    ? null
                    : "its user's password has changed";
        });
    }

    private boolean isVerified(String user, PasswordHash hash, byte[] digest) {
        Verified known = verified.get(user);
        return known != null && known.hash().equals(hash) && MessageDigest.isEqual(known.digest(), digest);
    }

    /**
     * A user without a password gets a made-up verifier that never changes, so that SCRAM does not reveal who exists.
     */
    Future<PasswordHash.Verifier> verifier(Loop loop, String user, int bits) {
        Account account = permissions.account(user);
        Future<Optional<PasswordHash>> hash = account != null && account.spec().source() == UserSpec.Source.SETTINGS
                ? adminHash(loop).map(Optional::of)
                : Future.succeededFuture(Optional.ofNullable(account).map(Account::password));
        return hash.map(found -> found.flatMap(known -> known.verifier(bits)).orElseGet(() -> {
            byte[] key = PasswordHash.hmac(bits, secret, "key " + user);
            byte[] salt = Arrays.copyOf(PasswordHash.hmac(256, secret, "salt " + user), 16);
            return new PasswordHash.Verifier(bits, permissions.iterations(), salt, key, key);
        }));
    }

    private Future<PasswordHash> adminHash(Loop loop) {
        PasswordHash known = adminHash;
        return known != null
                ? Future.succeededFuture(known)
                : Hashing.run(loop, () -> permissions.hash(new String(adminPassword, UTF_8)))
                        .onSuccess(made -> adminHash = made);
    }

    public Scram scram(
            Loop loop, Client client, String mechanism, BiFunction<Identity, LoginName, Future<Session>> admit) {
        return new ScramExchange(this, permissions, loop, client, mechanism.endsWith("512") ? 512 : 256, admit);
    }

    public static Refusal wrong() {
        return Refusal.badLogin("wrong user name or password");
    }
}
