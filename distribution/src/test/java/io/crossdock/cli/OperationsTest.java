package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.LogQuery;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Resources;
import io.crossdock.cli.config.Logging;
import io.crossdock.cli.shell.Exit;
import io.crossdock.embed.Crossdock;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands and routes of whoever runs the broker. */
class OperationsTest {
    private static final String RABBIT = """
            {"rabbit_version": "3.12.0", "vhosts": [{"name": "/"}],
             "users": [{"name": "boss", "password_hash": "kI3GCqW5JLMJa4iX1lo7X4D6XbYqlLgxIs30+P6tENUV2POR", "hashing_algorithm": "rabbit_password_hashing_sha256", "tags": ["administrator"]},
                       {"name": "app", "password_hash": "kI3GCqW5JLMJa4iX1lo7X4D6XbYqlLgxIs30+P6tENUV2POR", "hashing_algorithm": "rabbit_password_hashing_sha256", "tags": ""}],
             "permissions": [{"user": "app", "vhost": "/", "configure": "^$", "write": "^(orders|jobs.*)$", "read": "[a-z]+"}],
             "policies": [{"vhost": "/", "name": "ha-all", "pattern": ".*", "definition": {"ha-mode": "all"}}],
             "queues": [{"name": "orders", "vhost": "/", "durable": true, "auto_delete": false, "arguments": {"x-message-ttl": 60000, "x-queue-mode": "lazy"}},
                        {"name": "events", "vhost": "/", "durable": true, "arguments": {"x-queue-type": "stream", "x-max-age": "2D"}}],
             "exchanges": [{"name": "shop", "vhost": "/", "type": "topic", "durable": true, "arguments": {}},
                           {"name": "hashed", "vhost": "/", "type": "x-random", "durable": true, "arguments": {}}],
             "bindings": [{"source": "shop", "vhost": "/", "destination": "orders", "destination_type": "queue", "routing_key": "order.#", "arguments": {}},
                          {"source": "hashed", "vhost": "/", "destination": "orders", "destination_type": "queue", "routing_key": "1", "arguments": {}}]}
            """;

    @TempDir
    Path folder;

    private final Map<String, String> environment = new HashMap<>();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            queues:~  a:~    topics: [x]~    maxMesages: 1   | :4: queues 'a': unknown setting 'maxMesages'; the nearest is maxMessages
            queus:~  a: {}                                  | :1: unknown section 'queus'; the nearest is queues
            logs:~  a:~    retention: 7                     | :3: logs 'a': retention: '7' must be a duration
            queues:~  a:~    order:\u00a0lifo~    topics: [x]  | :3: a no-break space
            limits: 5                                       | :1: limits takes no value of its own
            queues: [a, b]                                  | :1: queues must hold lines
            queues:~  a:~  a:                               | :3: 'a' is already on line 2
            users:~  a:~    password: hunter2~    roles: [x] | :4: the file declares no role 'x'
            users:~  a:~    pasword: hunter2                | :3: users 'a': unknown field 'pasword'; the nearest is password
            users:~  a:~    passwordHash: hunter2           | :3: users 'a': passwordHash: must be
            users:~  a:~    password: ${env:ABSENT}         | :3: password needs the environment variable ABSENT
            roles:~  a:~    send: [a/b]                     | :3: roles 'a': send: 'a/b' must start with topic://
            tls: {certificate: absent.pem, key: absent.key} | tls.certificate: cannot read 'absent.pem'
            mqtt.proxyProtocol: true                        | needs security.trustedProxies
            amqp.mounts: [a]                                | amqp.mounts: 'a' must look like
            """)
    void configCheckNamesTheMistake(String yaml, String expected) throws IOException {
        Run run = run("config", "check", write("c.yaml", yaml.replace('~', '\n')));
        run.fails(Exit.USAGE, expected);
        assertThat(run.err()).doesNotContain("hunter2");
    }

    @Test
    void theExampleIsValid() {
        assertThat(run("config", "check", "--show", "../deploy/crossdock.yaml")
                        .ok()
                        .out())
                .contains("queues: readings");
    }

    @Test
    void aUserWhoLeavesTheFileIsDeletedAndOthersStay() {
        String hash = Run.of(Map.of(), "p\r\n".getBytes(UTF_8), false, "user", "hash")
                .ok()
                .out()
                .strip();
        Crossdock.Builder first = stored("data")
                .declare("users", "admin", Map.of("passwordHash", hash, "roles", "admin"))
                .user("leaving", "p");
        environment.put("CROSSDOCK_PASSWORD", "p");
        try (Crossdock broker = use(first.start())) {
            run("role", "set", "reader", "--receive=queue://*", "--deny=receive queue://pay")
                    .ok();
            assertThat(run("role", "list").ok().out()).containsPattern("DENY\\Rreader .* receive queue://pay");
            Run.of(environment, "other\n".getBytes(UTF_8), false, "user", "set", "added", "--role=reader")
                    .ok();
            assertThat(run("role", "list").ok().out()).containsPattern("NAME +SEND +RECEIVE.*\\Rreader +queue://");
            run("role", "delete", "reader").fails(Exit.USAGE, "--yes");
            run("role", "set", "passing").ok();
            Run.of(environment, "p\n".getBytes(UTF_8), false, "user", "set", "former", "--role=passing")
                    .ok();
            run("role", "delete", "passing", "--yes").ok();
            run("user", "delete", "added").fails(Exit.USAGE, "--yes");
            run("user", "delete", "admin", "--yes").fails(Exit.FAILED, "nobody to manage them");
            broker.restart();
        }
        try (Crossdock unused = use(stored("data").user("admin", "p", "admin").start())) {
            assertThat(run("user", "list").ok().out())
                    .containsPattern("added +reader")
                    .contains("former")
                    .doesNotContain("leaving", "passing");
        }
    }

    @Test
    void aBridgeWebhookOrSchemaThatLeavesTheFileIsDeletedAndOthersStay() {
        Map<String, Map<String, ?>> kinds = Map.of(
                "bridges", Map.of("url", "mqtt://127.0.0.1", "local", "topic://a", "remote", "a", "paused", true),
                "webhooks", Map.of("url", "http://127.0.0.1", "queue", "q", "paused", true),
                "schemas", Map.of("address", "queue://q", "schema", "{}"));
        Crossdock.Builder first = stored("data");
        Crossdock.Builder second = stored("data");
        kinds.forEach((kind, fields) -> {
            List.of("leaving", "kept", "redefined").forEach(name -> first.declare(kind, name, fields));
            second.declare(kind, "kept", fields);
        });
        try (Crossdock broker = first.start()) {
            kinds.forEach((kind, fields) ->
                    broker.call(session -> AdminSession.of(session).resources().define(kind, "redefined", fields)));
        }
        try (Crossdock broker = second.start()) {
            for (String kind : kinds.keySet()) {
                List<Resources.Resource> left = broker.call(
                        session -> AdminSession.of(session).resources().list(kind));
                assertThat(left).extracting(Resources.Resource::name).containsExactly("kept", "redefined");
                assertThat(left).flatExtracting(Resources.Resource::secrets).isEmpty();
            }
            assertThatThrownBy(() -> broker.messages("$bridge/leaving")).hasMessageContaining("$bridge/leaving");
        }
    }

    @Test
    void aBridgeThatIsRenamedInTheFileLeavesItsBacklogWhichStopsFilling() {
        Map<String, ?> fields = Map.of("url", "mqtt://127.0.0.1", "local", "topic://a", "remote", "a", "paused", true);
        try (Crossdock broker =
                use(stored("data").declare("bridges", "old", fields).start())) {
            run("pub", "topic://a", "before").ok();
        }
        try (Crossdock broker =
                use(stored("data").declare("bridges", "new", fields).start())) {
            run("pub", "topic://a", "after").ok();

            assertThat(run("queue", "browse", "$bridge/old").ok().out())
                    .contains("before")
                    .doesNotContain("after");
            assertThat(run("queue", "browse", "$bridge/new").ok().out())
                    .contains("after")
                    .doesNotContain("before");
            run("queue", "delete", "$bridge/old", "--yes").ok();
        }
    }

    @Test
    void takesRabbitMqsDefinitionsAndMovesThemOn() throws IOException {
        String exported;
        try (Crossdock broker = use(Crossdock.start())) {
            assertThat(run("definitions", "import", write("rabbit.json", RABBIT))
                            .ok()
                            .err())
                    .contains("'ha-all'", "x-random", "'x-queue-mode'", "bindings 'hashed'");
            broker.publish("space://shop/order.new", "x");
            assertThat(broker.messages("orders")).isEqualTo(1);
            environment.put("CROSSDOCK_PASSWORD", "test12");
            run("pub", "--user=app", "topic://a", "x").fails(Exit.DENIED, "may not send");
            run("pub", "--user=app", "queue://orders", "x").fails(Exit.DENIED, "may not send");
            exported = run("definitions", "export", "--user=boss").ok().out();
            assertThat(exported)
                    .contains("\"retention\":\"2d\"", "\"messageTtl\":\"1m\"")
                    .doesNotContain("kI3G", "scram");
        }
        try (Crossdock unused =
                use(Crossdock.builder().set("admin.password", "test12").start())) {
            run("definitions", "import", write("own.json", exported)).ok();
            assertThat(run("definitions", "export").ok().out()).isEqualTo(exported);
            run("definitions", "import", write("bad.json", "{\"queues\": {\"new\": {}, \"bad\": {\"order\": 1}}}"))
                    .fails(Exit.USAGE, "queues 'bad': order");
            assertThat(run("definitions", "export").ok().out()).isEqualTo(exported);
        }
    }

    @Test
    void anImportedPasswordLogsInAndNoImportLocksEveryoneOut() throws IOException {
        try (Crossdock unused = use(Crossdock.start())) {
            String users =
                    "{\"users\": [{\"name\": \"hashless\", \"tags\": \"administrator\"}, {\"name\": \"app\", \"password\": \"p\"}%s]}";
            Run refused = run("definitions", "import", write("none.json", users.formatted("")));
            assertThat(refused.exit()).isEqualTo(Exit.FAILED.code());
            assertThat(refused.err()).contains("nobody to manage them");
            assertThat(run("user", "list").ok().out()).doesNotContain("hashless", "app");

            String file = write(
                    "plain.json",
                    users.formatted(
                            ", {\"name\": \"boss\", \"password\": \"hunter2\", \"tags\": [\"administrator\"]}"));
            assertThat(run("definitions", "import", "--dry-run", file).ok().out())
                    .contains("boss")
                    .doesNotContain("hunter2");
            run("definitions", "import", file).ok();
            environment.put("CROSSDOCK_PASSWORD", "hunter2");
            assertThat(run("user", "list", "--user=boss").ok().out()).contains("hashless", "app");
            run("user", "delete", "boss", "--yes", "--user=boss").fails(Exit.FAILED, "nobody to manage them");
        }
    }

    @Test
    void aBackupUnderLoadHoldsAllThatWasAcknowledgedBeforeIt() throws Exception {
        String file = folder.resolve("backup.zip").toString();
        AtomicLong sent = new AtomicLong();
        long before;
        try (Crossdock broker =
                use(Crossdock.builder().queue("q", "t").log("l", 2, "t").start())) {
            CompletableFuture<Void> enough = new CompletableFuture<>();
            CompletableFuture<Void> load = CompletableFuture.runAsync(() -> {
                while (!enough.isDone()) {
                    broker.publish("topic://t", "m" + sent.get());
                    sent.incrementAndGet();
                }
            });
            await().until(() -> sent.get() > 50);
            before = sent.get();
            run("backup", "create", file).ok();
            enough.complete(null);
            load.join();
        }
        run("backup", "restore", file, "--data", folder.toString()).fails(Exit.FAILED, "is not empty");
        run("backup", "restore", file, "--data", folder.resolve("data").toString())
                .ok();
        assertThat(check().ok().out()).contains("No damage");
        try (Crossdock broker = use(stored("data").start())) {
            assertThat(broker.messages("q")).isBetween(before, sent.get());
            assertThat(run("log", "export", "l").ok().out()).contains("\"m0\"", "\"m" + (before - 1) + "\"");
            check().fails(Exit.FAILED, "locked");
        }
        byte[] whole = Files.readAllBytes(Path.of(file));
        Files.write(Path.of(file), Arrays.copyOf(whole, whole.length / 2));
        run("backup", "restore", file, "--data", folder.resolve("other").toString())
                .fails(Exit.FAILED, "not a whole backup");
    }

    @Test
    void dataCheckSetsADamagedRecordAsideAndKeepsTheRest() throws IOException {
        try (Crossdock broker = stored("data").start()) {
            for (String text : List.of("first", "second-record-with-some-length", "third")) {
                broker.publish("log://l", text);
            }
            broker.publish("queue://q", "a-queued-message");
        }
        damage(".log", "second-record");
        damage(".segment", "a-queued-message");
        Run found = check();
        assertThat(found.exit()).isEqualTo(1);
        assertThat(found.out())
                .contains("offsets 1 to 1 in partition 0 of 'log://l'", "1 of the queued or retained messages");
        assertThat(check("--repair").out()).contains("set aside in");
        assertThat(check().out()).doesNotContain("log://l");
        try (Crossdock unused = use(stored("data").start())) {
            assertThat(run("log", "export", "l").ok().out())
                    .contains("first", "third")
                    .hasLineCount(2);
        }
    }

    @Test
    void dataCheckCutsADamagedJournalAndSaysWhatFollowed() throws IOException {
        String file = folder.resolve("crash.zip").toString();
        try (Crossdock broker = use(Crossdock.builder().queue("q").start())) {
            for (String text : List.of("kept", "damaged-message", "later", "latest")) {
                broker.publish("queue://q", text);
            }
            run("backup", "create", file).ok();
        }
        run("backup", "restore", file, "--data", folder.resolve("data").toString())
                .ok();
        // Without a checkpoint every write is replayed, as after a crash.
        try (Stream<Path> files = Files.walk(folder.resolve("data"))) {
            for (Path checkpoint :
                    files.filter(path -> path.endsWith("checkpoint")).toList()) {
                Files.delete(checkpoint);
            }
        }
        damage(".segment", "damaged-message");
        assertThatThrownBy(() -> stored("data").start()).hasMessageContaining("is damaged");
        assertThat(check("--repair").ok().out()).contains("messages for 'queue://q': 2");
        try (Crossdock broker = stored("data").start()) {
            assertThat(broker.messages("q")).isEqualTo(1);
        }
    }

    @Test
    void metricsHaveBoundedLabelsAndAllThatTheRulesAndTheDashboardUse() throws Exception {
        try (Crossdock broker = use(Crossdock.builder()
                .set("metrics.maxDestinations", 1)
                .queue("deep")
                .log("l", 1)
                .start())) {
            for (String queue : List.of("deep", "deep", "a", "b")) {
                run("pub", "queue://" + queue, "x").ok();
            }
            broker.call(session -> AdminSession.of(session).groups().declare(LogQuery.parse("l;group=g", 0)));
            broker.call(session -> AdminSession.of(session)
                    .resources()
                    .define("webhooks", "w", Map.of("url", "http://127.0.0.1", "queue", "deep", "paused", true)));
            String text = scrape(broker);
            assertThat(text)
                    .contains(
                            "crossdock_queue_messages{queue=\"deep\",state=\"ready\"} 2.0",
                            "crossdock_queue_messages{queue=\"(other)\",state=\"ready\"} 2.0",
                            "crossdock_job_backlog{kind=\"webhooks\",name=\"w\"} 2.0",
                            "crossdock_job_events_total{event=\"errors\",kind=\"webhooks\",name=\"w\"} 0.0",
                            "crossdock_messages_received_total{protocol=\"rest\"} 4.0")
                    .containsPattern("oldest_age_seconds\\{queue=\"deep\"} (?!0.0\n)")
                    .doesNotContain("queue=\"a\"");
            String used = Files.readString(Path.of("../deploy/alerts.yaml"))
                    + Files.readString(Path.of("../deploy/grafana.json"));
            // These appear with TLS, a failed conversion, and so on.
            List<String> conditional = List.of(
                    "crossdock_tls_expiry_timestamp_seconds",
                    "crossdock_tls_crl_expiry_timestamp_seconds",
                    "crossdock_conversion_drops_total");
            assertThat(Pattern.compile("(crossdock|jvm)_\\w+")
                            .matcher(used)
                            .results()
                            .map(name -> name.group())
                            .filter(name -> !conditional.contains(name)))
                    .isNotEmpty()
                    .allSatisfy(name -> assertThat(text).contains("# TYPE " + name + " "));
        }
    }

    @Test
    void aListenerKeepsToItsLimitAndTakesAProxysWordForTheAddress() throws Exception {
        try (Crossdock broker = Crossdock.builder()
                        .set("mqtt.proxyProtocol", true)
                        .set("mqtt.maxConnections", 1)
                        .set("security.trustedProxies", "127.0.0.0/8")
                        .start();
                Socket first = new Socket(InetAddress.getLoopbackAddress(), broker.port("mqtt"))) {
            first.getOutputStream()
                    .write("PROXY TCP4 192.0.2.7 127.0.0.1 4000 1883\r\n\u0010\r\0\4MQTT\4\2\0\0\0\1a"
                            .getBytes(ISO_8859_1));
            assertThat(first.getInputStream().readNBytes(4)).containsExactly(0x20, 2, 0, 0);
            try (Socket second = new Socket(InetAddress.getLoopbackAddress(), broker.port("mqtt"))) {
                assertThat(second.getInputStream().read()).isEqualTo(-1);
            }
            await().untilAsserted(() -> assertThat(scrape(broker))
                    .contains("crossdock_disconnects_total{cause=\"limit\",listener=\"mqtt\"} 1.0"));
        }
    }

    /** The packets are MQTT's: a CONNECT and then a DISCONNECT, an illegal packet or silence; or a ping before any CONNECT. */
    @ParameterizedTest
    @CsvSource({
        "client, 100d00044d51545404020000000161 e000",
        "refused, 100d00044d51545404020000000161 f000",
        "idle, 100d00044d51545404020001000161",
        "no_login, c000"
    })
    void aCloseIsCountedUnderItsCause(String cause, String hex) throws Exception {
        try (Crossdock broker = Crossdock.builder().start();
                Socket client = new Socket(InetAddress.getLoopbackAddress(), broker.port("mqtt"))) {
            client.setSoTimeout(20_000);
            for (String packet : hex.split(" ", -1)) {
                client.getOutputStream().write(HexFormat.of().parseHex(packet));
                client.getInputStream().readNBytes(4);
            }
            client.getInputStream().readAllBytes();
            client.shutdownOutput();
            await().untilAsserted(() -> assertThat(scrape(broker).lines())
                    .filteredOn(line -> line.matches("crossdock_disconnects_total.*\"mqtt\"} [^0].*"))
                    .containsExactly("crossdock_disconnects_total{cause=\"" + cause + "\",listener=\"mqtt\"} 1.0"));
        }
    }

    @Test
    void theAuditFileHasLoginsAndChangesAndNoSecret() throws Exception {
        Path audit = folder.resolve("audit.log");
        Logging.configureQueued(
                Settings.NONE.with(Logging.AUDIT_FILE, audit.toString()).with(Logging.FORMAT, Logging.Format.JSON));
        try (Crossdock broker = Crossdock.builder()
                .user("admin", "hunter2", "admin")
                .set("http.proxyProtocol", true)
                .set("security.trustedProxies", "127.0.0.1")
                .start()) {
            String webhook = "{\"queue\":\"q\",\"url\":\"http://127.0.0.1\",\"secret\":\"hunter2\",\"paused\":true}";
            for (List<String> call : List.of(
                    List.of("hunter2:admin", "PUT /v1/queues/q", ""),
                    List.of("admin:hunter2", "PUT /v1/queues/q", ""),
                    List.of("admin:hunter2", "PUT /v1/webhooks/w", webhook),
                    List.of("admin:hunter2", "DELETE /v1/webhooks/w", ""))) {
                try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), broker.port("http"))) {
                    socket.getOutputStream()
                            .write(("PROXY TCP4 192.0.2.7 127.0.0.1 4000 80\r\n" + call.get(1)
                                            + " HTTP/1.1\r\nHost: h\r\nConnection: close\r\nAuthorization: Basic "
                                            + Base64.getEncoder()
                                                    .encodeToString(call.get(0).getBytes(UTF_8))
                                            + "\r\nContent-Length: "
                                            + call.get(2).length() + "\r\n\r\n" + call.get(2))
                                    .getBytes(UTF_8));
                    socket.getInputStream().readAllBytes();
                }
            }
        } finally {
            Logging.configure(Settings.NONE);
        }
        assertThat(audit)
                .content()
                .contains(
                        "\"event\":\"user-defined\"",
                        "\"event\":\"login-failed\"",
                        "\"event\":\"login\"",
                        "\"event\":\"queue-defined\"",
                        "\"event\":\"resource-defined\"",
                        "\"event\":\"resource-deleted\"",
                        "webhooks/w",
                        "192.0.2.7:4000")
                .doesNotContain("hunter2");
    }

    private static String scrape(Crossdock broker) throws IOException {
        try (InputStream in = URI.create(broker.httpUrl() + "/metrics").toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private void damage(String suffix, String text) throws IOException {
        try (Stream<Path> files = Files.walk(folder.resolve("data"))) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(suffix)).toList()) {
                Files.writeString(
                        file, Files.readString(file, ISO_8859_1).replace(text, "X" + text.substring(1)), ISO_8859_1);
            }
        }
    }

    private Run check(String... more) {
        return run(Stream.concat(
                        Stream.of(
                                "data",
                                "check",
                                "--data",
                                folder.resolve("data").toString()),
                        Stream.of(more))
                .toArray(String[]::new));
    }

    private Crossdock.Builder stored(String name) {
        return Crossdock.builder().data(folder.resolve(name)).set("storage.reserve", 0);
    }

    private Crossdock use(Crossdock broker) {
        environment.put("CROSSDOCK_URL", broker.httpUrl());
        return broker;
    }

    private String write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text).toString();
    }

    private Run run(String... args) {
        return Run.of(environment, new byte[0], false, args);
    }
}
