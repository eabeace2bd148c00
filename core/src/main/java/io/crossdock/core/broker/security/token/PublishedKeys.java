package io.crossdock.core.broker.security.token;

import io.vertx.core.Vertx;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.auth.jwt.JWTAuth;
import io.vertx.ext.auth.jwt.JWTAuthOptions;
import java.math.BigInteger;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Picks the keys that may sign tokens from an issuer's JWK set. One that may not does not spoil the others. */
final class PublishedKeys {
    /** RFC 7518, 3.3. */
    private static final int MIN_RSA_BITS = 2_048;

    private static final List<String> RSA_ALGORITHMS = List.of("RS256", "RS384", "RS512", "PS256", "PS384", "PS512");
    private static final Map<String, List<String>> BY_CURVE =
            Map.of("P-256", List.of("ES256"), "P-384", List.of("ES384"), "P-521", List.of("ES512"));

    /** The rest of a JWK is left out, since a certificate chain that has expired would make the library refuse a good key. */
    private static final Set<String> FIELDS = Set.of("kty", "kid", "use", "n", "e", "crv", "x", "y");

    private PublishedKeys() {}

    /** A key that names no algorithm is listed once for each that it can serve, since the library would assume one. */
    static JsonArray usable(Vertx vertx, JsonArray published) {
        JsonArray usable = new JsonArray();
        for (Object item : published) {
            if (item instanceof JsonObject key) {
                variants(vertx, key).forEach(usable::add);
            }
        }
        return usable;
    }

    private static List<JsonObject> variants(Vertx vertx, JsonObject whole) {
        try {
            JsonObject key = whole.copy();
            key.fieldNames().retainAll(FIELDS);
            List<JsonObject> variants = algorithms(key).stream()
                    .filter(algorithm -> algorithm.equals(whole.getString("alg", algorithm)))
                    .map(algorithm -> key.copy().put("alg", algorithm))
                    .toList();
            variants.forEach(variant -> JWTAuth.create(vertx, new JWTAuthOptions().addJwk(variant)));
            return key.getString("use", "sig").equals("sig") ? variants : List.of();
        } catch (RuntimeException malformed) {
            return List.of();
        }
    }

    /** The set is public, so a shared secret in it proves nothing. */
    private static List<String> algorithms(JsonObject key) {
        return switch (key.getString("kty", "")) {
            case "RSA" -> bits(key.getString("n", "")) >= MIN_RSA_BITS ? RSA_ALGORITHMS : List.of();
            case "EC" -> BY_CURVE.getOrDefault(key.getString("crv", ""), List.of());
            default -> List.of();
        };
    }

    private static int bits(String modulus) {
        return new BigInteger(1, Base64.getUrlDecoder().decode(modulus)).bitLength();
    }
}
