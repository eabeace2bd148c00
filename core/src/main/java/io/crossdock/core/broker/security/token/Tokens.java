package io.crossdock.core.broker.security.token;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.security.GroupRoles;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.security.TokenCheck;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks JSON Web Tokens against one set of keys, and remembers those that passed. Any thread may use it. */
public final class Tokens {
    private static final Pattern FORM = Pattern.compile("eyJ[\\w-]++\\.[\\w-]++\\.[\\w-]*+");
    private static final Pattern PEM = Pattern.compile("-----BEGIN PUBLIC KEY-----([^-]+)-----END PUBLIC KEY-----");
    private static final Pattern OTHER_TYPE = Pattern.compile("(?i)(?!(application/)?at\\+jwt$).*\\+jwt");
    private static final int MIN_SECRET_BYTES = 32;
    private static final int MAX_CACHED = 20_000;
    /** For an issuer whose clock is ahead. Expiry has no such grace. */
    private static final int LEEWAY_SECONDS = 60;

    private record Signed(JsonObject claims, String key) {}

    private final Settings settings;
    private final boolean discovered;
    private final GroupRoles groupRoles;

    /** Keyed by the key's material, so that the connections which rely on a removed key can be found. */
    private final Map<String, JWTAuth> checkers = new LinkedHashMap<>();

    private final Map<ByteBuffer, Identity> passed = new ConcurrentHashMap<>();

    private Tokens(Vertx vertx, Settings settings, @Nullable String keys) {
        this.settings = settings;
        discovered = !settings.get(SecuritySettings.OIDC_ISSUER).isEmpty();
        groupRoles = new GroupRoles(settings, SecuritySettings.JWT_GROUP_ROLES, group -> group);
        Map<String, JWTAuthOptions> byKey = new LinkedHashMap<>();
        String secret = settings.get(SecuritySettings.JWT_SECRET);
        if (!secret.isEmpty()) {
            if (secret.getBytes(UTF_8).length < MIN_SECRET_BYTES) {
                throw Refusal.invalid("jwt.secret: must have " + MIN_SECRET_BYTES + " bytes or more");
            }
            optionsOf(byKey, SecuritySettings.JWT_SECRET.key())
                    .addPubSecKey(new PubSecKeyOptions().setAlgorithm("HS256").setBuffer(secret));
        }
        try {
            if (keys != null) {
                addKeys(byKey, keys);
            }
            byKey.forEach((key, options) -> checkers.put(key, JWTAuth.create(vertx, options)));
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

    static Tokens ofIssuer(Vertx vertx, Settings settings, JsonArray published) {
        JsonArray usable = PublishedKeys.usable(vertx, published);
        return new Tokens(vertx, settings, JsonObject.of("keys", usable).encode());
    }

    int keyCount() {
        return checkers.size();
    }

    private static JWTAuthOptions optionsOf(Map<String, JWTAuthOptions> byKey, String key) {
        JWTAuthOptions options = byKey.computeIfAbsent(key, unused -> new JWTAuthOptions());
        // The library would not tell a token that is out of date from one that an unknown key signed.
        options.getJWTOptions().setIgnoreExpiration(true);
        return options;
    }

    /** A JWK set may be empty, which withdraws every key. Other text with no key is taken for a mistake. */
    private void addKeys(Map<String, JWTAuthOptions> byKey, String text) throws GeneralSecurityException {
        if (text.strip().startsWith("{")) {
            for (Object item : new JsonObject(text).getJsonArray("keys")) {
                JsonObject key = (JsonObject) item;
                if (key.getString("use", "sig").equals("sig")) {
                    String material = Stream.of("n", "e", "x", "y", "k", "x5c")
                            .map(key::getValue)
                            .toList()
                            .toString();
                    optionsOf(byKey, material).addJwk(key);
                }
            }
            return;
        }
        List<MatchResult> blocks = PEM.matcher(text).results().toList();
        if (blocks.isEmpty()) {
            throw new GeneralSecurityException("no key");
        }
        for (MatchResult block : blocks) {
            byte[] encoded = Base64.getMimeDecoder().decode(block.group(1));
            for (String algorithm : algorithms(encoded)) {
                optionsOf(byKey, Base64.getEncoder().encodeToString(encoded))
                        .addPubSecKey(
                                new PubSecKeyOptions().setAlgorithm(algorithm).setBuffer(block.group()));
            }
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

    /** Null if none of these keys signed it, and for any other flaw it throws a refusal. Keep it off event loops. */
    public @Nullable Identity check(byte[] token, Supplier<Tokens> latest) {
        String text = new String(token, ISO_8859_1);
        Signed signed = verify(text);
        if (signed == null) {
            return null;
        }
        JsonObject claims = signed.claims();
        String key = signed.key();
        if (discovered) {
            checkHeader(text);
        }
        long expiresAtMillis = checkTimes(claims);
        Setting<String> audience = discovered ? SecuritySettings.OIDC_AUDIENCE : SecuritySettings.JWT_AUDIENCE;
        require(claims, "iss", discovered ? SecuritySettings.OIDC_ISSUER : SecuritySettings.JWT_ISSUER);
        if (discovered && !(claims.getValue("iss") instanceof String)) {
            throw TokenCheck.refused("must have oidc.issuer as its only iss");
        }
        require(claims, "aud", audience);
        // RFC 7519, 4.1.3: a token that names its audience is good for nobody else.
        if (settings.get(audience).isEmpty() && claims.containsKey("aud")) {
            throw TokenCheck.refused("has an aud, and jwt.audience is not set");
        }
        if (!(claim(claims, settings.get(SecuritySettings.JWT_USER_CLAIM)) instanceof String user)
                || !UserSpec.isLegalName(user)) {
            throw TokenCheck.refused("names no user in jwt.userClaim");
        }
        Object roles = claim(claims, settings.get(SecuritySettings.JWT_ROLES_CLAIM));
        String principal = !groupRoles.isEmpty()
                ? groupRoles.principal(user, texts(roles))
                : roles == null ? user : Principal.withRoles(user, roleNames(roles));
        String gone = "the key that signed its token has left " + (discovered ? "the issuer's keys" : "jwt.keys");
        Supplier<@Nullable String> withdrawal = () -> latest.get().checkers.containsKey(key) ? null : gone;
        Identity identity = new Identity(principal, "token", expiresAtMillis, false, withdrawal);
        if (passed.size() >= MAX_CACHED) {
            passed.clear();
        }
        passed.put(ByteBuffer.wrap(PasswordHash.digest(256, token)), identity);
        return identity;
    }

    /** The library answers at once, since it has its keys. */
    private @Nullable Signed verify(String token) {
        for (Map.Entry<String, JWTAuth> checker : checkers.entrySet()) {
            var user =
                    checker.getValue().authenticate(new TokenCredentials(token)).result();
            if (user != null && !token.endsWith(".")) {
                return new Signed(user.attributes().getJsonObject("accessToken"), checker.getKey());
            }
        }
        return null;
    }

    /** An issuer signs other things with the same keys, such as logout tokens, and gives them types of their own (RFC 8725, 3.11). */
    private static void checkHeader(String token) {
        JsonObject header =
                new JsonObject(Buffer.buffer(Base64.getUrlDecoder().decode(token.substring(0, token.indexOf('.')))));
        if (header.getValue("typ") instanceof String type
                && OTHER_TYPE.matcher(type).matches()) {
            throw TokenCheck.refused("is no access token, by its typ");
        }
        if (header.containsKey("crit")) {
            throw TokenCheck.refused("needs an extension that the broker does not know, by its crit");
        }
    }

    /** Returns when it expires, in milliseconds. */
    private static long checkTimes(JsonObject claims) {
        double nowSeconds = System.currentTimeMillis() / 1e3;
        if (!(claims.getValue("exp") instanceof Number expiry) || expiry.doubleValue() <= nowSeconds) {
            throw TokenCheck.refused("has expired, or has no exp");
        }
        for (String claim : List.of("nbf", "iat")) {
            if (claims.getValue(claim) instanceof Number start && start.doubleValue() > nowSeconds + LEEWAY_SECONDS) {
                throw TokenCheck.refused("is not valid yet, by its " + claim + " and the broker's clock");
            }
        }
        return (long) (expiry.doubleValue() * 1_000);
    }

    private void require(JsonObject claims, String claim, Setting<String> wanted) {
        if (!settings.get(wanted).isEmpty() && texts(claims.getValue(claim)).noneMatch(settings.get(wanted)::equals)) {
            throw TokenCheck.refused("does not have the " + claim + " of " + wanted.key());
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

    private static List<String> roleNames(Object claim) {
        Stream<String> names = claim instanceof String words ? Stream.of(words.split(" ", -1)) : texts(claim);
        return names.filter(UserSpec::isLegalName).distinct().sorted().toList();
    }
}
