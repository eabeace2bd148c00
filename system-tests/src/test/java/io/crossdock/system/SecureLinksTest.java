package io.crossdock.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.system.Door.Login;
import io.vertx.core.json.JsonObject;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLSocketFactory;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tokens signed by an issuer's keys, listeners with limits or behind a proxy, and bridges and webhooks that reach loopback over TLS. */
class SecureLinksTest {
    @TempDir
    static Path folder;

    private static Certificates certificates;
    private static KeyPair rsa;
    private static KeyPair ec;
    private static Broker broker;
    private static Login admin;

    @BeforeAll
    static void start() throws Exception {
        certificates = Certificates.create(folder);
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2_048);
        rsa = generator.generateKeyPair();
        generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        ec = generator.generateKeyPair();
        broker = start("direct", pem(rsa) + pem(ec), Map.of());
        admin = new Login(broker::port, "admin", "root");
        admin.rest(
                "PUT",
                "/v1/roles/own",
                json(
                        "{'receive': ['group://mine'], 'send': ['transaction://mine', 'queue://ask', 'queue://answers']}"));
    }

    private static Broker start(String name, String keys, Map<String, String> more) throws IOException {
        Map<String, String> settings = new HashMap<>(more);
        settings.putAll(Map.of(
                "data", folder.resolve(name).toString(),
                "freePorts", "true",
                "storage.reserve", "0",
                "admin.password", "root",
                "jwt.keys",
                        Files.writeString(folder.resolve(name + ".keys"), keys).toString(),
                "tls.certificate", certificates.path("server.pem"),
                "tls.key", certificates.path("server.key")));
        return Broker.start(Settings.parse(settings, Broker.settings()));
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @Test
    void aTokenPassesIfAnRsaOrEcKeyOfTheFileSignedIt() throws Exception {
        for (String token : List.of(token("RS256", rsa, "own"), token("ES256", ec, "own"))) {
            assertThat(new Login(broker::port, "any", token).rest("GET", "/v1/self", ""))
                    .contains("visitor");
        }
        String unsigned = unsigned("HS256", "own");
        String publicKeyAsSecret = unsigned + "." + base64(PasswordHash.hmac(256, pem(rsa).getBytes(UTF_8), unsigned));
        for (String token : List.of(publicKeyAsSecret, tampered())) {
            assertThatThrownBy(() -> new Login(broker::port, "any", token).rest("GET", "/v1/self", ""))
                    .hasMessageContaining("not signed by a known key");
        }
    }

    @Test
    void aReplyTokenLendsTheRoleOfALoginTokenWithMoreRolesThanItHasRoomFor() throws Exception {
        admin.rest("PUT", "/v1/queues/answers", "");
        String roles = "a".repeat(60) + " " + "b".repeat(60) + " " + "c".repeat(60) + " own";
        Login asker = new Login(broker::port, "any", token("ES256", ec, roles));
        asker.http()
                .send(
                        asker.request("/v1/queues/ask/messages")
                                .header("Crossdock-Reply-To", "queue://answers")
                                .POST(HttpRequest.BodyPublishers.ofString("?"))
                                .build(),
                        HttpResponse.BodyHandlers.discarding());
        String token = broker.call(session -> session.queues().browse("ask", -1, 1, null))
                .get(0)
                .message()
                .replyToken();

        new Login(broker::port, "any", token("ES256", ec, "none"))
                .rest("POST", "/v1/queues/" + token + "/messages", "!");

        assertThat(broker.call(session -> session.queues().describe("answers")).messages())
                .isEqualTo(1);
    }

    @Test
    void kafkaLogsInWithABearerTokenAndListsOnlyWhatItMayUse() throws Exception {
        admin.rest("PUT", "/v1/logs/read", "");
        try (Admin root = kafka(token("RS256", rsa, "admin"));
                Admin monitor = kafka(token("RS256", rsa, "monitor"));
                Admin user = kafka(token("RS256", rsa, "own"));
                Admin forger = kafka(tampered())) {
            for (String name : List.of("mine", "theirs")) {
                root.alterConsumerGroupOffsets(name, Map.of(new TopicPartition("read", 0), new OffsetAndMetadata(0)))
                        .all()
                        .get();
                root.fenceProducers(List.of(name)).all().get();
            }
            assertLists(monitor, "mine", "theirs");
            assertLists(user, "mine");
            assertThatThrownBy(() -> forger.listGroups().all().get())
                    .hasRootCauseInstanceOf(SaslAuthenticationException.class);
        }
    }

    private static void assertLists(Admin kafka, String... names) throws Exception {
        assertThat(kafka.listGroups().all().get())
                .extracting(GroupListing::groupId)
                .containsExactlyInAnyOrder(names);
        assertThat(kafka.listTransactions().all().get())
                .extracting(TransactionListing::transactionalId)
                .containsExactlyInAnyOrder(names);
    }

    @ParameterizedTest
    @CsvSource({"amqp, amqp-to", "mqtt, $queue/mqtt-to", "kafka, kafka-to"})
    void aBridgeSendsOverTlsOnlyToACertificateThatItTrusts(String protocol, String remote) throws Exception {
        String url = protocol + "s://127.0.0.1:" + broker.port(protocol + "-tls");
        assertSendsOnlyWithTrust(
                "bridges",
                protocol,
                JsonObject.of(
                        "url",
                        url,
                        "local",
                        "queue://" + protocol,
                        "remote",
                        remote,
                        "user",
                        "admin",
                        "password",
                        "root"));
    }

    @Test
    void aWebhookPostsOverTlsOnlyToACertificateThatItTrusts() throws Exception {
        HttpsServer endpoint = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        endpoint.setHttpsConfigurator(
                new HttpsConfigurator(certificates.client("server").context()));
        endpoint.createContext("/", exchange -> {
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        endpoint.start();
        try {
            assertSendsOnlyWithTrust(
                    "webhooks",
                    "https",
                    JsonObject.of(
                            "url", "https://127.0.0.1:" + endpoint.getAddress().getPort(), "queue", "https"));
        } finally {
            endpoint.stop(0);
        }
    }

    private static void assertSendsOnlyWithTrust(String kind, String queue, JsonObject fields) throws Exception {
        String path = "/v1/" + kind + "/" + queue;
        ConditionFactory soon = await().atMost(Duration.ofSeconds(40)).pollInterval(Duration.ofMillis(20));
        admin.rest("POST", "/v1/queues/" + queue + "/messages", "hello");

        admin.rest("PUT", path, fields.encode());
        soon.untilAsserted(
                () -> assertThat(status(path).getString("lastError")).containsPattern("(?i)certific|handshake|SSL"));
        assertThat(status(path).getMap()).doesNotContainKey("messages");

        admin.rest(
                "PUT",
                path,
                fields.put("trust", Files.readString(folder.resolve("ca.pem"))).encode());
        soon.untilAsserted(() -> assertThat(status(path).getMap()).containsEntry("messages", 1));
        admin.rest("DELETE", path, "");
    }

    private static JsonObject status(String path) throws Exception {
        return new JsonObject(admin.rest("GET", path, "")).getJsonObject("status");
    }

    @Test
    void aBinaryProxyHeaderComesBeforeTlsAndAJwkSetGivesTheKeys() throws Exception {
        RSAPublicKey key = (RSAPublicKey) rsa.getPublic();
        String jwks = json("{'keys': [{'kty': 'RSA', 'use': 'sig', 'kid': 'k', 'n': '%s', 'e': '%s'}]}")
                .formatted(
                        base64(Arrays.copyOfRange(key.getModulus().toByteArray(), 1, 257)),
                        base64(key.getPublicExponent().toByteArray()));
        SSLSocketFactory tls = certificates.client(null).context().getSocketFactory();
        Map<String, String> proxied = Map.of(
                "http.proxyProtocol", "true", "mqtt.proxyProtocol", "true", "security.trustedProxies", "127.0.0.1");
        try (Broker behind = start("proxied", jwks, proxied)) {
            for (String listener : List.of("http", "http-tls", "mqtt", "mqtt-tls")) {
                boolean http = listener.startsWith("http");
                String request = http
                        ? "GET /v1/self HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer " + token("RS256", rsa, "own")
                                + "\r\n\r\n"
                        : "\u0010\u001a\0\4MQTT\4\u00c2\0\0\0\1a\0\5admin\0\4root";
                String answer = http ? "HTTP/1.1 200" : " \2\0\0";
                try (Socket plain = new ProxiedSocket(behind.port(listener));
                        Socket socket = listener.endsWith("tls")
                                ? tls.createSocket(plain, "127.0.0.1", plain.getPort(), true)
                                : plain) {
                    socket.getOutputStream().write(request.getBytes(ISO_8859_1));
                    socket.getOutputStream().flush();
                    assertThat(socket.getInputStream().readNBytes(answer.length()))
                            .as(listener)
                            .asString(ISO_8859_1)
                            .isEqualTo(answer);
                }
            }
        }
    }

    @Test
    void aListenersLimitsHoldForAllItsClientsAndNoOthers() throws Exception {
        Map<String, String> limits = Map.of(
                "http.maxDestinations",
                "1",
                "http.maxSubscriptions",
                "1",
                "http.maxRate",
                "1",
                "mqtt.maxSubscriptions",
                "2",
                "mqtt.maxRate",
                "1");
        try (Broker limited = start("limited", pem(ec), limits)) {
            Login one = new Login(limited::port, "admin", "root");
            Login other = new Login(limited::port, "any", token("ES256", ec, "admin"));
            one.rest("PUT", "/v1/queues/first", "");
            assertThatThrownBy(() -> other.rest("PUT", "/v1/logs/second", ""))
                    .hasMessageContaining("http.maxDestinations");
            assertThatThrownBy(() -> one.rest("PUT", "/v1/queues/first", json("{'topics': ['a', 'b']}")))
                    .hasMessageContaining("http.maxSubscriptions");
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 100; i++) {
                            other.rest("POST", "/v1/topics/a", "x");
                        }
                    })
                    .hasMessageContaining("http.maxRate");
            Door.mqtt(one, client -> {
                Door.subscribe(client, "a");
                Door.subscribe(client, "b");
                assertThatThrownBy(() -> Door.subscribe(client, "c"));
                // The second is over the rate, so it waits.
                client.publish("$queue/second", new byte[1], 1, false);
                client.publish("$queue/second", new byte[1], 1, false);
            });
            assertThat(limited.call(session -> session.queues().describe("second"))
                            .messages())
                    .isEqualTo(2);
        }
    }

    /** Sends a PROXY header of version 2 in one packet with the first bytes, as proxies do. */
    private static final class ProxiedSocket extends Socket {
        private final OutputStream out;

        ProxiedSocket(int port) throws IOException {
            super("127.0.0.1", port);
            setSoTimeout((int) Program.PATIENCE.toMillis());
            out = new BufferedOutputStream(super.getOutputStream());
            out.write(HexFormat.of().parseHex("0d0a0d0a000d0a515549540a" + "2111000c" + "c00002077f0000010fa00050"));
        }

        @Override
        public OutputStream getOutputStream() {
            return out;
        }
    }

    private static Admin kafka(String token) {
        return Admin.create(Map.of(
                "bootstrap.servers",
                "127.0.0.1:" + broker.port("kafka"),
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                "OAUTHBEARER",
                "sasl.login.callback.handler.class",
                GivenToken.class,
                "sasl.jaas.config",
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required token=\"" + token
                        + "\";"));
    }

    /** Stands in for the client's call to an issuer. */
    public static final class GivenToken implements AuthenticateCallbackHandler {
        private record Token(String value, Set<String> scope, long lifetimeMs, String principalName, Long startTimeMs)
                implements OAuthBearerToken {}

        private String value;

        @Override
        public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {
            value = (String) entries.get(0).getOptions().get("token");
        }

        @Override
        public void handle(Callback[] callbacks) {
            if (callbacks[0] instanceof OAuthBearerTokenCallback callback) {
                long now = System.currentTimeMillis();
                callback.token(new Token(value, Set.of(), now + 3_600_000, "visitor", now));
            }
        }

        @Override
        public void close() {}
    }

    private static String pem(KeyPair keys) {
        return "-----BEGIN PUBLIC KEY-----\n"
                + Base64.getMimeEncoder().encodeToString(keys.getPublic().getEncoded())
                + "\n-----END PUBLIC KEY-----\n";
    }

    private static String unsigned(String algorithm, String roles) {
        String claims = json("{'sub': 'visitor', 'roles': '%s', 'exp': %d}")
                .formatted(roles, Instant.now().getEpochSecond() + 3_600);
        return base64(json("{'alg':'" + algorithm + "','kid':'k'}").getBytes(UTF_8)) + "."
                + base64(claims.getBytes(UTF_8));
    }

    private static String token(String algorithm, KeyPair keys, String roles) throws GeneralSecurityException {
        String unsigned = unsigned(algorithm, roles);
        Signature signature =
                Signature.getInstance(algorithm.equals("RS256") ? "SHA256withRSA" : "SHA256withECDSAinP1363Format");
        signature.initSign(keys.getPrivate());
        signature.update(unsigned.getBytes(UTF_8));
        return unsigned + "." + base64(signature.sign());
    }

    /** An administrator's claims under another token's signature. */
    private static String tampered() throws GeneralSecurityException {
        String signed = token("RS256", rsa, "own");
        return unsigned("RS256", "admin") + signed.substring(signed.lastIndexOf('.'));
    }

    private static String base64(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private static String json(String text) {
        return text.replace('\'', '"');
    }
}
