package io.crossdock.system;

import static io.crossdock.system.LoopbackIssuer.sign;
import static io.crossdock.system.LoopbackIssuer.unsigned;
import static io.crossdock.system.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.admin.PasswordHash;
import io.crossdock.embed.Crossdock;
import io.crossdock.system.Door.Login;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tokens whose keys come from an issuer on loopback, which also rotates them, refuses and hangs. */
class OpenIdTest {
    private static final String UNAVAILABLE = ".*keys cannot be fetched.*";

    private static String self(Crossdock broker, String token) throws Exception {
        return new Login(broker::port, "any", token).rest("GET", "/v1/self", "");
    }

    private static CompletableFuture<HttpResponse<String>> ask(Crossdock broker, String token) {
        return Nodes.HTTP.sendAsync(
                new Login(broker::port, "any", token).request("/v1/self").build(),
                HttpResponse.BodyHandlers.ofString());
    }

    @Test
    void onlyTheIssuersTokensForThisAudiencePass(@TempDir Path folder) throws Exception {
        Certificates certificates = Certificates.create(folder);
        try (LoopbackIssuer issuer =
                        new LoopbackIssuer(certificates.client("server").context());
                Crossdock distrusting = issuer.broker().start();
                Crossdock broker = issuer.broker()
                        .set("oidc.ca", certificates.path("ca.pem"))
                        .start()) {
            assertThat(self(broker, issuer.token("first"))).contains("\"user\":\"ann\"", "[\"admin\"]");
            assertRefused(UNAVAILABLE, () -> self(distrusting, issuer.token("first")));

            JsonObject good = issuer.claims(3_600_000);
            Map.of("iss", "oidc.issuer", "aud", "oidc.audience", "groups", "jwt.groupRoles")
                    .forEach((claim, setting) -> {
                        JsonObject other = good.copy().put(claim, "admin");
                        assertRefused(".*" + setting + ".*", () -> self(broker, sign("first", other)));
                        other.remove(claim);
                        assertRefused(".*" + setting + ".*", () -> self(broker, sign("first", other)));
                    });
            String shared = unsigned("HS256", "shared", good);
            byte[] signature = PasswordHash.hmac(256, LoopbackIssuer.PUBLISHED_SECRET.getBytes(UTF_8), shared);
            issuer.published = List.of("first", "weak");
            // Each has the keys fetched again, and they share that wait.
            Stream.of(
                            shared + "." + LoopbackIssuer.base64(signature),
                            unsigned("none", "first", good) + ".",
                            unsigned("RS256", "first", good) + ".AAAA",
                            sign("weak", good))
                    .map(forged -> ask(broker, forged))
                    .toList()
                    .forEach(answer -> assertThat(answer.join().body()).contains("not signed by a known key"));

            JsonObject header = JsonObject.of("alg", "RS256", "kid", "first");
            for (String algorithm : List.of("RS512", "PS256")) {
                self(broker, sign("first", header.copy().put("alg", algorithm).put("typ", "at+JWT"), good));
            }
            long soon = System.currentTimeMillis() / 1_000 + 600;
            Map.of(
                            "by its typ", sign("first", header.copy().put("typ", "logout+jwt"), good),
                            "by its crit",
                                    sign(
                                            "first",
                                            header.copy()
                                                    .put("crit", List.of("x"))
                                                    .put("x", 1),
                                            good),
                            "only iss", sign("first", good.copy().put("iss", List.of("other", issuer.url))),
                            "by its nbf", sign("first", good.copy().put("nbf", soon)),
                            "by its iat", sign("first", good.copy().put("iat", soon)),
                            "has expired", sign("first", issuer.claims(-600_000)))
                    .forEach((why, token) -> assertRefused(".*" + why + ".*", () -> self(broker, token)));
            assertRefused(".*are needed.*", () -> new Login(broker::port, null, null).rest("GET", "/v1/self", ""));
        }
    }

    @Test
    void aNewKeyWorksAtOnceAndAnIssuerThatHangsOrRefusesStopsOnlyUnknownKeys() throws Exception {
        try (LoopbackIssuer issuer = new LoopbackIssuer(null);
                Crossdock broker = issuer.broker().start()) {
            self(broker, issuer.token("first"));
            issuer.published = List.of("first", "second");
            Door.MQTT.send(new Login(broker::port, "any", issuer.token("second")), "q");

            int before = issuer.fetches.get();
            issuer.status = new CompletableFuture<>();
            var waiting = ask(broker, unsigned("RS256", "third", issuer.claims(60_000)) + ".AAAA");
            await().until(() -> issuer.fetches.get() > before);
            assertThat(self(broker, sign("first", issuer.claims(600_000).put("sub", "bob"))))
                    .contains("bob");
            assertThat(waiting).isNotDone();

            issuer.status.complete(500);
            assertThat(waiting.get().statusCode()).isEqualTo(503);
            assertThat(self(broker, sign("second", issuer.claims(600_000).put("sub", "eve"))))
                    .contains("eve");
            assertThat(new Login(broker::port, "any", issuer.token("first")).rest("GET", "/metrics", ""))
                    .contains("crossdock_login_source_failing{source=\"oidc\"} 1.0");

            // It comes back with another key under an old id.
            issuer.published = List.of("second");
            issuer.keyIds = name -> "first";
            issuer.status = CompletableFuture.completedFuture(200);
            self(broker, sign("second", JsonObject.of("alg", "RS256", "kid", "first"), issuer.claims(600_000)));
            assertRefused(".*not signed by a known key.*", () -> self(broker, issuer.token("first")));
        }
    }

    @Test
    void aKeyThatTheIssuerDropsClosesItsConnections() throws Exception {
        try (LoopbackIssuer issuer = new LoopbackIssuer(null);
                Crossdock broker =
                        issuer.broker().set("oidc.refreshInterval", "100ms").start()) {
            var connection = new Login(broker::port, "any", issuer.token("first")).rabbit();

            issuer.published = List.of("second");

            await().atMost(Program.PATIENCE)
                    .untilAsserted(
                            () -> assertThat(connection.getCloseReason()).hasMessageContaining("the issuer's keys"));
        }
    }

    @Test
    void anIssuerThatIsSilentOrAnothersGivesNoKeys() throws Exception {
        try (LoopbackIssuer silent = new LoopbackIssuer(null);
                LoopbackIssuer other = new LoopbackIssuer(null)) {
            silent.status = new CompletableFuture<>();
            other.configuration.put("issuer", silent.url);
            try (Crossdock waiting =
                            silent.broker().set("oidc.timeout", "100ms").start();
                    Crossdock misled = other.broker().start()) {
                assertRefused(UNAVAILABLE, () -> self(waiting, silent.token("first")));
                assertRefused(UNAVAILABLE, () -> self(misled, other.token("first")));
            }
        }
    }

    @Test
    void anAnswerThatTricklesInIsGivenUpSoThatTheNextFetchCanRun() throws Exception {
        try (ServerSocket issuer = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Crossdock broker = Crossdock.builder()
                        .set("oidc.issuer", "http://127.0.0.1:" + issuer.getLocalPort())
                        .set("oidc.audience", "broker")
                        .set("oidc.timeout", "300ms")
                        .set("oidc.refreshInterval", "100ms")
                        .start()) {
            issuer.setSoTimeout((int) Program.PATIENCE.toMillis());
            try (Socket fetch = issuer.accept()) {
                fetch.getOutputStream().write("HTTP/1.1 200 OK\r\nPadding: ".getBytes(UTF_8));
                Program.awaitUntil(() -> {
                    try {
                        fetch.getOutputStream().write('x');
                        return false;
                    } catch (IOException givenUp) {
                        return true;
                    }
                });
            }
            issuer.accept().close();
            assertRefused(UNAVAILABLE, () -> self(broker, sign("first", JsonObject.of())));
        }
    }

    @Test
    void theConsoleLearnsWhereToSignOnAndMayCallOnlyThatHost() throws Exception {
        try (LoopbackIssuer issuer = new LoopbackIssuer(null);
                Crossdock broker =
                        issuer.broker().set("oidc.consoleClientId", "console").start()) {
            Login nobody = new Login(broker::port, null, null);
            await().atMost(Program.PATIENCE)
                    .untilAsserted(() -> assertThat(nobody.rest("GET", "/console/sign-on.json", ""))
                            .contains(issuer.url + "/authorize", "console"));
            var page = nobody.http().send(nobody.request("/").build(), HttpResponse.BodyHandlers.discarding());
            assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                    .contains("connect-src 'self' " + issuer.url.replace("/realm", ";"));
        }
    }

    @Test
    @Tag("load")
    void aBrowserSignsOnWithPkce(@TempDir Path folder) throws Exception {
        Program.assumeInstalled("playwright-core", Files.isDirectory(Path.of("node_modules", "playwright-core")));
        String script = Path.of("src/test/resources/clients/sign-on.js")
                .toAbsolutePath()
                .toString();
        try (LoopbackIssuer issuer = new LoopbackIssuer(null);
                Crossdock broker =
                        issuer.broker().set("oidc.consoleClientId", "console").start()) {
            self(broker, issuer.token("first"));
            List<String> command = List.of(
                    Program.require("node"), script, String.valueOf(broker.port("http")), Program.require("chromium"));
            try (Program browser = Program.start(folder, Map.of(), command)) {
                assertThat(browser.result()).contains("pass 3", "fail 0");
            }
        }
    }

    @Test
    void settingsThatAreNotSafeStopTheStart() throws Exception {
        try (LoopbackIssuer issuer = new LoopbackIssuer(null)) {
            Map.of("oidc.audience", "", "oidc.issuer", issuer.url.replace("http", "ftp"), "jwt.secret", "s".repeat(32))
                    .forEach((key, value) -> assertRefused(
                            "(?s).*" + key + ".*",
                            () -> issuer.broker().set(key, value).start()));
        }
    }
}
