package io.crossdock.core.security;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.PasswordHash;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.UserSpec;
import io.crossdock.core.SecuritySettings;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.auth.PubSecKeyOptions;
import io.vertx.ext.auth.authentication.TokenCredentials;
import io.vertx.ext.auth.jwt.JWTAuth;
import io.vertx.ext.auth.jwt.JWTAuthOptions;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.interfaces.ECKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks JSON Web Tokens against one set of keys, and remembers those that passed. Any thread may use it. */
public final class Tokens {
    private static final Pattern FORM = Pattern.compile("eyJ[\\w-]++\\.[\\w-]++\\.[\\w-]*+");
    private static final Pattern PEM = Pattern.compile("-----BEGIN PUBLIC KEY-----([^-]+)-----END PUBLIC KEY-----");
    private static final int MIN_SECRET_BYTES = 32;
    private static final int MAX_CACHED = 20_000;
    /** For an issuer whose clock is ahead. Expiry has no such grace. */
    private static final int LEEWAY_SECONDS = 60;

    private final Settings settings;
    private final JWTAuth checker;
    private final Map<ByteBuffer, Identity> passed = new ConcurrentHashMap<>();

    private Tokens(Vertx vertx, Settings settings, @Nullable String keys) {
        this.settings = settings;
        JWTAuthOptions options = new JWTAuthOptions();
        options.getJWTOptions().setLeeway(LEEWAY_SECONDS);
        String secret = settings.get(SecuritySettings.JWT_SECRET);
        if (!secret.isEmpty()) {
            if (secret.getBytes(UTF_8).length < MIN_SECRET_BYTES) {
                throw Refusal.invalid("jwt.secret: must have " + MIN_SECRET_BYTES + " bytes or more");
            }
            options.addPubSecKey(new PubSecKeyOptions().setAlgorithm("HS256").setBuffer(secret));
        }
        try {
            if (keys != null) {
                addKeys(options, keys);
            }
            checker = JWTAuth.create(vertx, options);
        } catch (GeneralSecurityException | RuntimeException e) {
            throw Refusal.invalid("jwt.keys: must hold RSA or EC keys, as PEM blocks 'PUBLIC KEY' or as a JWK set");
        }
    }

    /** Null if the settings ask for no tokens. It blocks. */
    public static @Nullable WatchedFiles<Tokens> load(Vertx vertx, Settings settings) {
        return (settings.get(SecuritySettings.JWT_KEYS) + settings.get(SecuritySettings.JWT_SECRET)).isEmpty()
                ? null
                : new WatchedFiles<>(
                        settings,
                        List.of(SecuritySettings.JWT_KEYS),
                        files -> new Tokens(vertx, settings, files.get(SecuritySettings.JWT_KEYS)));
    }

    private static void addKeys(JWTAuthOptions options, String text) throws GeneralSecurityException {
        int found = 0;
        if (text.strip().startsWith("{")) {
            for (Object item : new JsonObject(text).getJsonArray("keys")) {
                JsonObject key = (JsonObject) item;
                if (key.getString("use", "sig").equals("sig")) {
                    options.addJwk(key);
                    found++;
                }
            }
        }
        for (Matcher block = PEM.matcher(text); block.find(); found++) {
            for (String algorithm : algorithms(Base64.getMimeDecoder().decode(block.group(1)))) {
                options.addPubSecKey(
                        new PubSecKeyOptions().setAlgorithm(algorithm).setBuffer(block.group()));
            }
        }
        // With no key at all, the library would take unsigned tokens.
        if (found == 0) {
            throw new GeneralSecurityException("no key");
        }
    }

    private static List<String> algorithms(byte[] encoded) throws GeneralSecurityException {
        try {
            KeyFactory.getInstance("RSA").generatePublic(new X509EncodedKeySpec(encoded));
            return List.of("RS256", "RS384", "RS512");
        } catch (GeneralSecurityException notRsa) {
            ECKey key = (ECKey) KeyFactory.getInstance("EC").generatePublic(new X509EncodedKeySpec(encoded));
            return List.of(
                    "ES" + Math.min(512, key.getParams().getCurve().getField().getFieldSize()));
        }
    }

    static boolean looksLikeOne(byte[] password) {
        return FORM.matcher(new String(password, ISO_8859_1)).matches();
    }

    @Nullable
    Identity cached(byte[] token) {
        Identity known = passed.get(ByteBuffer.wrap(PasswordHash.digest(256, token)));
        return known != null && known.expiresAtMillis() > System.currentTimeMillis() ? known.again() : null;
    }

    /** Keep it off event loops. It throws a refusal that says why not. */
    Identity check(byte[] token) {
        JsonObject claims = verify(new String(token, ISO_8859_1));
        if (!(claims.getValue("exp") instanceof Number expiry)
                || expiry.doubleValue() * 1_000 <= (double) System.currentTimeMillis()) {
            throw refused("has expired, or has no exp");
        }
        require(claims, "iss", SecuritySettings.JWT_ISSUER);
        require(claims, "aud", SecuritySettings.JWT_AUDIENCE);
        if (!(claim(claims, settings.get(SecuritySettings.JWT_USER_CLAIM)) instanceof String user)
                || !UserSpec.isLegalName(user)) {
            throw refused("names no user in jwt.userClaim");
        }
        Object roles = claim(claims, settings.get(SecuritySettings.JWT_ROLES_CLAIM));
        String principal = roles == null
                ? user
                : Principal.withRoles(
                        user,
                        (roles instanceof String words ? Stream.of(words.split(" ", -1)) : texts(roles))
                                .filter(UserSpec::isLegalName)
                                .sorted()
                                .toList());
        Identity identity = new Identity(principal, "token", (long) (expiry.doubleValue() * 1_000), false);
        if (passed.size() >= MAX_CACHED) {
            passed.clear();
        }
        passed.put(ByteBuffer.wrap(PasswordHash.digest(256, token)), identity);
        return identity;
    }

    /** The library answers at once, since it has its keys. */
    private JsonObject verify(String token) {
        var user = checker.authenticate(new TokenCredentials(token)).result();
        if (user == null || token.endsWith(".")) {
            throw refused("is not signed by a known key, or is not valid now");
        }
        return user.attributes().getJsonObject("accessToken");
    }

    private void require(JsonObject claims, String claim, Setting<String> wanted) {
        if (!settings.get(wanted).isEmpty() && texts(claims.getValue(claim)).noneMatch(settings.get(wanted)::equals)) {
            throw refused("does not have the " + claim + " of " + wanted.key());
        }
    }

    private static Stream<String> texts(@Nullable Object value) {
        return (value instanceof JsonArray items ? items.stream() : Stream.ofNullable(value))
                .filter(String.class::isInstance)
                .map(String.class::cast);
    }

    private static @Nullable Object claim(JsonObject claims, String path) {
        String[] steps = path.split("\\.", 2);
        return !claims.containsKey(path) && steps.length == 2 && claims.getValue(steps[0]) instanceof JsonObject inner
                ? claim(inner, steps[1])
                : claims.getValue(path);
    }

    private static Refusal refused(String why) {
        return new Refusal(Reason.BAD_LOGIN, "the token " + why);
    }
}
