package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.embed.Crossdock;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PSSParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;

/** An OpenID Connect issuer whose keys and health a test controls. */
final class LoopbackIssuer implements AutoCloseable {
    static final String PUBLISHED_SECRET = "a secret that anybody can download";

    /** Making an RSA key is slow, so all issuers share them. */
    private static final Map<String, KeyPair> KEYS = new ConcurrentHashMap<>();

    final String url;
    final JsonObject configuration;
    final AtomicInteger fetches = new AtomicInteger();
    volatile List<String> published = List.of("first");

    /** The id that it publishes for a key, by the key's name. */
    volatile UnaryOperator<String> keyIds = name -> name;

    /** Of the tokens that it gives to clients with credentials of their own. */
    volatile long lifetimeMillis = 3_600_000;

    /** The status of each answer, which waits for it. */
    volatile CompletableFuture<Integer> status = CompletableFuture.completedFuture(200);

    /** The authorization request behind each code that has not been redeemed. */
    private final Map<String, Map<String, String>> codes = new ConcurrentHashMap<>();

    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** With null it serves plain HTTP. */
    LoopbackIssuer(SSLContext tls) throws IOException {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        server = tls == null ? HttpServer.create(address, 0) : HttpsServer.create(address, 0);
        if (server instanceof HttpsServer secure) {
            secure.setHttpsConfigurator(new HttpsConfigurator(tls));
        }
        url = (tls == null ? "http" : "https") + "://127.0.0.1:"
                + server.getAddress().getPort() + "/realm";
        configuration = JsonObject.of(
                "issuer",
                url,
                "jwks_uri",
                url + "/keys",
                "authorization_endpoint",
                url + "/authorize",
                "token_endpoint",
                url + "/token");
        server.createContext("/realm/.well-known/openid-configuration", exchange -> {
            fetches.incrementAndGet();
            answer(exchange, status.join(), configuration);
        });
        server.createContext("/realm/keys", exchange -> answer(exchange, 200, keySet()));
        server.createContext("/realm/authorize", this::authorize);
        server.createContext("/realm/token", this::redeem);
        server.setExecutor(threads);
        server.start();
    }

    /** Signs Ann in without asking. */
    private void authorize(HttpExchange exchange) throws IOException {
        Map<String, String> request = form(exchange.getRequestURI().getRawQuery());
        String code = UUID.randomUUID().toString();
        codes.put(code, request);
        exchange.getResponseHeaders()
                .add("Location", request.get("redirect_uri") + "?code=" + code + "&state=" + request.get("state"));
        answer(exchange, 302, JsonObject.of());
    }

    private void redeem(HttpExchange exchange) throws IOException {
        Map<String, String> given = form(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
        if (given.get("grant_type").equals("client_credentials")) {
            answer(exchange, 200, JsonObject.of("access_token", sign("first", claims(lifetimeMillis))));
            return;
        }
        Map<String, String> asked = codes.remove(given.get("code"));
        boolean proved = asked != null
                && asked.get("code_challenge_method").equals("S256")
                && asked.get("code_challenge")
                        .equals(base64(PasswordHash.digest(
                                256, given.get("code_verifier").getBytes(UTF_8))))
                && asked.get("redirect_uri").equals(given.get("redirect_uri"))
                && given.get("client_id").equals("console");
        exchange.getResponseHeaders().add("Access-Control-Allow-Origin", "*");
        answer(
                exchange,
                proved ? 200 : 400,
                proved ? JsonObject.of("access_token", token("first")) : JsonObject.of("error", "invalid_grant"));
    }

    private static Map<String, String> form(String encoded) {
        return Stream.of(encoded.split("&", -1))
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> URLDecoder.decode(pair[1], UTF_8)));
    }

    private static void answer(HttpExchange exchange, int status, JsonObject document) throws IOException {
        byte[] body = document.encode().getBytes(UTF_8);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    /** Beside the signing keys, it holds some that the broker must pass over. */
    private JsonObject keySet() {
        JsonArray keys = JsonArray.of(
                JsonObject.of(
                        "kty", "oct", "kid", "shared", "alg", "HS256", "k", base64(PUBLISHED_SECRET.getBytes(UTF_8))),
                JsonObject.of("kty", "EC", "kid", "odd", "crv", "unheard-of"));
        for (String id : published) {
            RSAPublicKey key = (RSAPublicKey) key(id).getPublic();
            byte[] modulus = key.getModulus().toByteArray();
            keys.add(JsonObject.of(
                    "kty",
                    "RSA",
                    "kid",
                    keyIds.apply(id),
                    "n",
                    base64(Arrays.copyOfRange(modulus, 1, modulus.length)),
                    "e",
                    base64(key.getPublicExponent().toByteArray())));
        }
        return JsonObject.of("keys", keys);
    }

    private static KeyPair key(String id) {
        return KEYS.computeIfAbsent(id, unused -> {
            try {
                KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
                generator.initialize(id.equals("weak") ? 1_024 : 2_048);
                return generator.generateKeyPair();
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    /** A broker that trusts this issuer, and gives its group staff the role admin. */
    Crossdock.Builder broker() {
        return Crossdock.builder()
                .set("oidc.issuer", url)
                .set("oidc.audience", "broker")
                .set("oidc.timeout", "1m")
                .set("jwt.rolesClaim", "groups")
                .set("jwt.groupRoles", "staff -> admin\nwatchers -> monitor")
                .set("security.maxLoginDelay", "1ms");
    }

    /** Ann's, as a member of staff. */
    JsonObject claims(long lifetimeMillis) {
        return JsonObject.of(
                "iss",
                url,
                "aud",
                "broker",
                "sub",
                "ann",
                "groups",
                JsonArray.of("staff", "other"),
                "exp",
                (System.currentTimeMillis() + lifetimeMillis + 999) / 1_000);
    }

    String token(String keyId) {
        return sign(keyId, claims(3_600_000));
    }

    static String sign(String keyId, JsonObject claims) {
        return sign(keyId, JsonObject.of("alg", "RS256", "kid", keyId), claims);
    }

    /** The algorithm is RS256, RS512 or PS256. */
    static String sign(String keyName, JsonObject header, JsonObject claims) {
        String unsigned = unsigned(header, claims);
        String algorithm = header.getString("alg");
        try {
            boolean pss = algorithm.equals("PS256");
            Signature signature =
                    Signature.getInstance(pss ? "RSASSA-PSS" : "SHA" + algorithm.substring(2) + "withRSA");
            if (pss) {
                signature.setParameter(new PSSParameterSpec("SHA-256", "MGF1", MGF1ParameterSpec.SHA256, 32, 1));
            }
            signature.initSign(key(keyName).getPrivate());
            signature.update(unsigned.getBytes(UTF_8));
            return unsigned + "." + base64(signature.sign());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    static String unsigned(String algorithm, String keyId, JsonObject claims) {
        return unsigned(JsonObject.of("alg", algorithm, "kid", keyId), claims);
    }

    private static String unsigned(JsonObject header, JsonObject claims) {
        return base64(header.encode().getBytes(UTF_8)) + "."
                + base64(claims.encode().getBytes(UTF_8));
    }

    static String base64(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    @Override
    public void close() {
        status.complete(503);
        server.stop(0);
        threads.shutdownNow();
    }
}
