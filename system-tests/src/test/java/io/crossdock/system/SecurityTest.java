package io.crossdock.system;

import static io.crossdock.system.Refusals.BAD_LOGIN;
import static io.crossdock.system.Refusals.REFUSED;
import static io.crossdock.system.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.admin.PasswordHash;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.embed.Crossdock;
import io.crossdock.system.Door.Login;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One broker with logins, TLS and tokens, tried by each protocol's stock client. Its user ann may use what is called mine. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SecurityTest {
    private static final String SECRET = "0123456789abcdef0123456789abcdef";

    private final BrokerProcess broker = new BrokerProcess();
    private Certificates certificates;
    private Login admin;
    private Login ann;

    @BeforeAll
    void start() throws Exception {
        broker.beforeEach(null);
        Path folder = broker.folder();
        certificates = Certificates.create(folder);
        certificates.issue("ann");
        certificates.issue("nobody");
        Files.copy(folder.resolve("ca.pem"), folder.resolve("clients.pem"));
        writeKeys("first", "second");
        Files.writeString(folder.resolve("crossdock.yaml"), """
                admin.password: root
                jwt: {secret: %s, audience: broker, keys: keys.json}
                logging.auditFile: audit.log
                tls: {certificate: server.pem, key: server.key, clientCa: clients.pem}
                security: {passwordIterations: 4096, reloadInterval: 100ms, maxLoginDelay: 100ms, deny: [receive log://sealed.out, send log://sealed.in]}
                http.allowedOrigins: [https://shop.example]
                roles:
                  own:
                    send: &mine ["topic://mine/#", "topic://devices/${user}/${clientId}", queue://mine*, log://mine*,
                                 exchange://mine, group://mine, transaction://mine]
                    receive: *mine
                    manage: *mine
                users:
                  ann: {password: s\u00e9cret, roles: [own]}
                queues: {mine: {}, theirs: {}}
                logs: {mine: {}, theirs: {}}
                exchanges: {mine: {type: fanout}, theirs: {type: fanout}}
                """.formatted(SECRET));
        broker.start("--config=crossdock.yaml");
        admin = login("admin", "root");
        Door.REST.send(admin, "theirs");
        ann = login("ann", "s\u00e9cret");
        for (String right : Needs.RIGHTS) {
            String[] words = right.split("-", 2);
            admin.rest(
                    "PUT",
                    "/v1/roles/" + right,
                    json("{'%s': ['%s://%s']}".formatted(words[0], words[1], words[1].equals("topic") ? "#" : "*")));
        }
    }

    @AfterAll
    void stop() throws IOException {
        broker.afterEach(null);
    }

    @TestFactory
    Stream<DynamicTest> eachActionIsAllowedOnWhatIsGrantedAndRefusedElsewhere() throws Exception {
        return Door.eachAction(ann, action -> {
            action.run("mine");
            assertRefused(REFUSED, () -> action.run("theirs"));
            assertThat(messages("theirs")).isEqualTo(1);
            assertThat(admin.rest("GET", "/v1/logs/theirs", "")).contains("\"endOffset\":0");
        });
    }

    @TestFactory
    Stream<DynamicTest> eachActNeedsExactlyItsRightsOnEveryRoute() throws Exception {
        List<Needs.Row> rows = Needs.all(ann);
        assertThat(rows.stream().flatMap(row -> row.rights().stream())).containsAll(Needs.RIGHTS);
        return rows.stream()
                .map(row -> DynamicTest.dynamicTest(row.door() + ": " + row.what(), () -> {
                    String name = "n" + rows.indexOf(row);
                    admin.rest(
                            "POST",
                            "/v1/definitions",
                            json("{'queues': {'N': {}}, 'logs': {'N': {}, 'N.s': {'stream': true}}, 'exchanges': {'N': {'type': 'fanout'}}}")
                                    .replace("N", name));
                    row.before().run(admin, name);
                    for (String missing : row.rights()) {
                        Login lacking = holder(
                                "lacking",
                                Needs.RIGHTS.stream()
                                        .filter(right -> !right.equals(missing))
                                        .toArray(String[]::new));
                        assertRefused(REFUSED, () -> row.act().run(lacking, name));
                    }
                    row.act().run(holder(name, row.rights().toArray(String[]::new)), name);
                    if (!row.event().isEmpty()) {
                        await().pollInSameThread()
                                .pollDelay(Duration.ZERO)
                                .pollInterval(Duration.ofMillis(10))
                                .untilAsserted(() -> assertThat(broker.folder().resolve("audit.log"))
                                        .content()
                                        .contains("event=\"%s\" user=\"%s\"".formatted(row.event(), name)));
                    }
                }));
    }

    @Test
    void aGroupIsItsMakersToChangeAndABridgesIsNobodyElses() throws Exception {
        admin.rest(
                "PUT",
                "/v1/bridges/out",
                json("{'url': 'kafka://127.0.0.1:1', 'local': 'log://crossing', 'remote': 'r', 'paused': true}"));
        Login reader = holder("reader", "receive-log");
        String groups = "/v1/logs/crossing/groups/";
        reader.rest("PUT", groups + "own", "");
        reader.rest("POST", groups + "own/rewind?from=earliest", "");
        reader.rest("DELETE", groups + "own", "");

        Login wide = holder("wide", Needs.RIGHTS.toArray(String[]::new));
        for (String request : List.of(
                "POST bridge.out/receive",
                "POST bridge.out/rewind?from=latest",
                "DELETE bridge.out",
                "PUT bridge.later")) {
            assertRefused(REFUSED, () -> wide.rest(request.split(" ", 2)[0], groups + request.split(" ", 2)[1], ""));
        }
        assertRefused(REFUSED, () -> wide.rest("POST", "/v1/queues/%24log%2Fcrossing%2Fbridge.out/receive", ""));
        assertRefused(
                REFUSED, () -> Door.mqtt(wide, client -> Door.subscribe(client, "$log/crossing;group=bridge.out")));
    }

    @Test
    void aHomeTopicCarriesRecordsOnlyToThoseWhoMayReadTheLog() throws Exception {
        admin.rest(
                "POST",
                "/v1/definitions",
                json(
                        "{'logs': {'h.auto': {}, 'h.open': {'homeTopic': 'both'}, 'sealed.in': {'homeTopic': 'both'}, 'sealed.out': {'homeTopic': 'both'}}}"));
        Login topics = holder("topics", "receive-topic", "send-topic", "manage-queue", "manage-log");
        Login both = holder("both", "receive-topic", "receive-log", "manage-queue");
        topics.rest("PUT", "/v1/queues/h.stored", json("{'topics': ['h/#']}"));
        topics.rest("PUT", "/v1/queues/h.bound", "");
        topics.rest("PUT", "/v1/logs/copy", json("{'topics': ['h/#'], 'captureLogs': true}"));
        Door.rabbit(topics, channel -> channel.queueBind("h.bound", "amq.topic", "h.#"));
        both.rest("PUT", "/v1/queues/h.allowed", json("{'topics': ['h/#']}"));
        admin.rest("PUT", "/v1/queues/h.sealed", json("{'topics': ['sealed/#']}"));
        admin.rest("POST", "/v1/logs/sealed.out/records", "denied");
        List<String> heard = new CopyOnWriteArrayList<>();
        List<String> allowed = new CopyOnWriteArrayList<>();

        Door.mqtt(
                topics,
                client -> Door.mqtt(both, other -> {
                    client.subscribe("h/#", 1, (topic, message) -> heard.add(topic));
                    other.subscribe("h/#", 1, (topic, message) -> allowed.add(topic));
                    admin.rest("POST", "/v1/logs/h.auto/records", "secret");
                    await().until(() -> allowed.size() == 1);
                    admin.rest("POST", "/v1/logs/h.open/records", "public");
                    await().until(() -> allowed.size() == 2 && heard.contains("h/open"));
                }));

        assertThat(heard).containsExactly("h/open");
        assertThat(List.of(messages("h.stored"), messages("h.bound"), messages("h.allowed")))
                .containsExactly(1L, 1L, 2L);
        assertThat(admin.rest("GET", "/v1/logs/copy/records", ""))
                .contains("public")
                .doesNotContain("secret");
        topics.rest("POST", "/v1/topics/h/open", "opened");
        assertThat(admin.rest("GET", "/v1/logs/h.open/records", "")).contains("opened");
        assertRefused(".*log://sealed.*", () -> publish("sealed/in", "denied"));
        assertThat(messages("h.sealed")).isZero();
        assertRefused(REFUSED, () -> Door.mqtt(topics, client -> client.publish("h/auto", new byte[1], 1, true)));
        assertThat(admin.rest("GET", "/v1/retained?filter=h/auto", "")).doesNotContain("h/auto");
    }

    @Test
    void aSharedSubscriptionIsNoWayIntoALogAndNotEachMembersToDelete() throws Exception {
        Login topics = holder("topics", "receive-topic");
        Door.mqtt(admin, owner -> {
            Door.subscribe(owner, "$share/g/later/#");
            MqttClient member = topics.mqtt("member", topics.mqttOptions());
            Door.subscribe(member, "$share/g/later/#");
            assertRefused(REFUSED, () -> topics.rest("DELETE", "/v1/queues/%24share%2Fg%2Flater%2F%23", ""));

            admin.rest("PUT", "/v1/logs/later.on", "");

            await().until(() -> !member.isConnected());
            assertRefused(REFUSED, () -> Door.mqtt(topics, again -> Door.subscribe(again, "$share/g/later/#")));
        });
    }

    @Test
    void onlyAQueueThatTheBrokerNamesNeedsNoGrant() throws Exception {
        Login topics = holder("topics", "receive-topic");
        Door.rabbit(topics, channel -> channel.queueDeclare());
        for (String name : List.of("$temp-queue-mine", "$reply/mine", "other.amq.gen-mine")) {
            assertRefused(
                    REFUSED, () -> Door.rabbit(topics, channel -> channel.queueDeclare(name, false, true, true, null)));
        }
    }

    @Test
    void aDeadLetterIsNoWayIntoALog() throws Exception {
        admin.rest("PUT", "/v1/logs/letters", "");
        Login owner = holder("owner", "manage-queue", "send-queue", "receive-queue", "send-topic", "send-exchange");
        owner.rest(
                "PUT",
                "/v1/queues/dying",
                json(
                        "{'deadLetterExchange': 'amq.topic', 'deadLetterKey': 'letters', 'messageTtl': '1ms', 'deadLetterExpired': true}"));
        owner.rest("POST", "/v1/queues/dying/messages", "smuggled");

        await().untilAsserted(() ->
                assertThat(admin.rest("GET", "/v1/queues/dying/consumers", "")).contains("cannot be moved"));
        assertThat(admin.rest("GET", "/v1/logs/letters/records", "")).doesNotContain("smuggled");
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "KAFKA")
    void notEvenAnAdministratorPublishesUnderSys(Door door) {
        assertRefused(REFUSED, () -> door.actions(admin).get("send to a topic").run("$SYS"));
    }

    @Test
    void aMosquittoBridgeStillReportsItsStateUnderSys() throws Exception {
        String state = "$SYS/broker/connection/site.bridge/state";
        MqttConnectOptions options = admin.mqttOptions();
        options.setWill(state, new byte[] {'0'}, 1, true);
        MqttClient bridge = admin.mqtt("site.bridge", options);
        bridge.publish(state, new byte[] {'1'}, 1, true);
        Door.hangUp(bridge);
        assertThat(admin.rest("GET", "/v1/retained?filter=$SYS/%23", "")).contains(state);
    }

    @Test
    void aConnectionEndsWhenTheKeyOfItsTokenLeaves() throws Exception {
        String claims = "{'sub':'v','aud':'broker','roles':['own'],'exp':%d}";
        Login second = login("v", token(claims, 3_600, SECRET + "second"));
        try (var staying = login("v", token(claims, 3_600, SECRET + "first")).rabbit()) {
            var leaving = second.rabbit();

            writeKeys("first");

            await().untilAsserted(() -> assertThat(leaving.getCloseReason()).hasMessageContaining("has left jwt.keys"));
            assertRefused(BAD_LOGIN, () -> Door.REST.send(second, "mine"));
            staying.createChannel().queueDeclarePassive("mine");
        }
        var last = login("v", token(claims, 3_600, SECRET + "first")).rabbit();
        writeKeys();
        await().until(() -> !last.isOpen());
    }

    @Test
    void aConnectionEndsWhenTheAuthorityOfItsCertificateLeaves() throws Exception {
        Path trusted = broker.folder().resolve("clients.pem");
        String ours = Files.readString(trusted);
        Certificates other =
                Certificates.create(Files.createDirectory(broker.folder().resolve("other")));
        other.issue("ann");
        Files.writeString(trusted, ours + Files.readString(other.folder().resolve("ca.pem")));
        for (String ending : List.of(".pem", ".key")) {
            Files.copy(other.folder().resolve("ann" + ending), broker.folder().resolve("foreign" + ending));
        }
        Login foreign = login(null, null).overTls(certificates, "foreign");
        await().ignoreExceptions().untilAsserted(() -> Door.REST.send(foreign, "mine"));
        try (var staying = login(null, null).overTls(certificates, "ann").rabbit()) {
            var leaving = foreign.rabbit();
            var http = foreign.http();
            var request = foreign.request("/v1/queues/mine").build();
            assertThat(http.send(request, HttpResponse.BodyHandlers.discarding())
                            .statusCode())
                    .isEqualTo(200);

            Files.writeString(trusted, ours);

            await().untilAsserted(() -> assertThat(leaving.getCloseReason()).hasMessageContaining("tls.clientCa"));
            assertThat(http.send(request, HttpResponse.BodyHandlers.discarding())
                            .statusCode())
                    .isEqualTo(401);
            staying.createChannel().queueDeclarePassive("mine");
        }
    }

    @Test
    void aConnectionEndsWithItsPasswordButNotWithANewHashOfIt() throws Exception {
        // RabbitMQ's hash of "test12", which the first login replaces.
        admin.rest(
                "PUT",
                "/v1/users/rotated",
                json(
                        "{'passwordHash': 'rabbitmq-sha256:kI3GCqW5JLMJa4iX1lo7X4D6XbYqlLgxIs30+P6tENUV2POR', 'roles': ['own']}"));
        var old = login("rotated", "test12").rabbit();
        Login scram = login("rotated", "test12");
        scram.mechanism = "SCRAM-SHA-256";
        await().ignoreExceptions().untilAsserted(() -> Door.KAFKA.send(scram, "mine"));
        admin.rest("PUT", "/v1/users/rotated", json("{'password': 'test12', 'roles': ['own']}"));
        old.createChannel().queueDeclarePassive("mine");

        admin.rest("PUT", "/v1/users/rotated", json("{'password': 'next', 'roles': ['own']}"));

        await().untilAsserted(() -> assertThat(old.getCloseReason()).hasMessageContaining("password has changed"));
        Door.REST.send(login("rotated", "next"), "mine");
    }

    @Test
    void withNoAudienceSetATokenForAnotherServiceIsRefused() throws Exception {
        try (Crossdock bare = Crossdock.builder().set("jwt.secret", SECRET).start()) {
            String claims = "{'sub':'v','roles':['admin'],'exp':%d}";
            new Login(bare::port, "v", token(claims, 3_600, SECRET)).rest("GET", "/v1/users", "");
            Login foreign = new Login(bare::port, "v", token(claims.replace("{", "{'aud':'billing',"), 3_600, SECRET));
            assertRefused(".*jwt.audience.*", () -> foreign.rest("GET", "/v1/users", ""));
        }
    }

    @Test
    void theHoldersOfADeletedRoleDoNotGainTheNextOfItsName() throws Exception {
        admin.rest("PUT", "/v1/roles/temp", "{}");
        admin.rest("PUT", "/v1/users/former", json("{'password': 'p', 'roles': ['temp', 'own']}"));
        admin.rest("DELETE", "/v1/roles/temp", "");
        assertThat(admin.rest("GET", "/v1/users/former", "")).contains("[\"own\"]");
        admin.rest("PUT", "/v1/roles/temp", json("{'send': ['queue://theirs']}"));
        assertRefused(REFUSED, () -> Door.REST.send(login("former", "p"), "theirs"));
    }

    @Test
    void theDataARestoredBackupAndTheAuditFileAreTheirOwnersAlone() throws Exception {
        Path zip = broker.folder().resolve("backup.zip");
        admin.http().send(admin.request("/v1/backup").build(), HttpResponse.BodyHandlers.ofFile(zip));
        Path restored = Files.createDirectory(broker.folder().resolve("restored"));
        Backup.restore(zip, restored);

        for (Path top : List.of(
                broker.data(),
                restored,
                broker.folder().resolve("audit.log"),
                broker.data().resolve("format"),
                restored.resolve("format"))) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(top)))
                    .as("%s", top)
                    .endsWith("------");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/hook?token=hunter", "/services/T0/B0/hunter2", "/hunterhunterhunter"})
    void aTokenInAWebhooksUrlIsASecret(String path) throws Exception {
        String whole = json("{'url': 'http://127.0.0.1:1" + path
                + "', 'queue': 'hooked', 'paused': true, 'secret': 'whsec_c2VjcmV0'}");
        assertThat(admin.rest("PUT", "/v1/webhooks/w", whole)).doesNotContain("hunter");
        JsonObject exported = new JsonObject(admin.rest("GET", "/v1/definitions", ""))
                .getJsonObject("webhooks")
                .getJsonObject("w");

        assertThat(exported.getString("url")).isEqualTo("http://127.0.0.1:1/***");
        assertThat(exported.getJsonArray("secrets")).containsExactlyInAnyOrder("url", "secret");
        assertRefused(".*give the whole URL.*", () -> admin.rest("PUT", "/v1/webhooks/other", exported.encode()));
        admin.rest("PUT", "/v1/webhooks/w", exported.encode());
        // A secret is kept only for the URL that is stored, so this shows that the stored one is still whole.
        admin.rest(
                "PUT",
                "/v1/webhooks/w",
                exported.put("url", "http://127.0.0.1:1" + path).encode());
    }

    @ParameterizedTest
    @EnumSource
    void aWrongPasswordIsRefused(Door door) {
        assertRefused(BAD_LOGIN, () -> door.send(login("ann", "wrong"), "mine"));
    }

    @ParameterizedTest
    @EnumSource
    void overTlsAPasswordOrACertificateLogsIn(Door door) throws Exception {
        door.send(login("ann", ann.password).overTls(certificates, null), "mine");
        Login certified = login(null, null).overTls(certificates, "ann");
        door.send(certified, "mine");
        assertRefused(REFUSED, () -> door.send(certified, "theirs"));
    }

    @ParameterizedTest
    @EnumSource
    void aTokenIsAPasswordWithRolesOfItsOwn(Door door) throws Exception {
        Login visitor = login("any", token("{'sub':'visitor','aud':'broker','roles':['own'],'exp':%d}", 3_600, SECRET));
        door.send(visitor, "mine");
        assertRefused(REFUSED, () -> door.send(visitor, "theirs"));
    }

    @Test
    void otherTokensAndCertificatesAreRefused() throws Exception {
        String good = "{'sub':'v','aud':'broker','roles':['admin'],'exp':%d}";
        String signed = token(good, 60, SECRET);
        String unsigned = encode("{'alg':'none'}") + signed.substring(signed.indexOf('.'), signed.lastIndexOf('.') + 1);
        for (String token : List.of(
                token(good, -5, SECRET),
                token(good, 60, SECRET + "x"),
                token(good.replace("broker", "other"), 60, SECRET),
                token(good.replace("exp", "x"), 60, SECRET),
                token(good.replace("'v'", "'$system'"), 60, SECRET),
                token("{'sub':'admin','aud':'broker','exp':%d}", 60, SECRET),
                token("{'sub':'admin','aud':'broker','roles':['own'],'exp':%d}", 60, SECRET),
                unsigned)) {
            assertRefused(BAD_LOGIN, () -> Door.REST.send(login("v", token), "mine"));
        }
        assertRefused(BAD_LOGIN, () -> Door.REST.send(login(null, null).overTls(certificates, "nobody"), "mine"));
        assertThat(ann.http()
                        .send(
                                login(null, null)
                                        .request("/v1/self")
                                        .header("Authorization", "Bearer " + signed)
                                        .build(),
                                HttpResponse.BodyHandlers.ofString())
                        .body())
                .contains("\"user\":\"v\"");
    }

    @Test
    void aConnectionEndsWithItsToken() throws Exception {
        var connection = login("v", token("{'sub':'v','aud':'broker','roles':['own'],'exp':%d}", 2, SECRET))
                .rabbit();
        await().untilAsserted(
                        () -> assertThat(connection.getCloseReason()).hasMessageContaining("its token has expired"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"SCRAM-SHA-256", "SCRAM-SHA-512"})
    void kafkaLogsInWithScram(String mechanism) throws Exception {
        for (Login login : List.of(
                login("ann", ann.password), login("admin", "root"), login("ann", "wrong"), login("absent", "wrong"))) {
            login.mechanism = mechanism;
            if (login.password.equals("wrong")) {
                assertRefused(BAD_LOGIN, () -> Door.KAFKA.send(login, "mine"));
            } else {
                Door.KAFKA.send(login, "mine");
            }
        }
    }

    @Test
    void onlyAnAdministratorReachesUsersBackupsAndDefinitions() throws Exception {
        for (String route : List.of(
                "GET /v1/users",
                "PUT /v1/users/x",
                "DELETE /v1/users/ann",
                "PUT /v1/roles/own",
                "GET /v1/backup",
                "GET /v1/definitions",
                "POST /v1/definitions",
                "GET /metrics",
                "GET /v1/transactions",
                "PUT /v1/queue-defaults/mine*")) {
            assertRefused(REFUSED, () -> ann.rest(route.split(" ", 2)[0], route.split(" ", 2)[1], ""));
        }
        assertThat(ann.rest("GET", "/v1/queues", "") + ann.rest("GET", "/v1/logs", ""))
                .contains("mine")
                .doesNotContain("theirs");
        String shown = admin.rest("GET", "/v1/users", "") + admin.rest("GET", "/v1/definitions", "");
        // A webhook that another test has left lists the names of its hidden fields, which end as Ann's password does.
        assertThat(shown.replaceAll("\"secrets?\"", "")).contains("ann").doesNotContain("scram", "cret", "root");
    }

    @Test
    void aWildcardOrAClientIdIsNoWayRound() throws Exception {
        Door.mqtt(admin, client -> {
            for (String topic : List.of("devices/ann/d2", "devices/ann/d1", "devices/ann/d3")) {
                client.publish(topic, new byte[1], 1, true);
            }
        });
        for (boolean clean : List.of(true, false)) {
            MqttConnectOptions options = ann.mqttOptions();
            options.setCleanSession(clean);
            MqttClient device = ann.mqtt("d1", options);
            for (String filter : List.of("devices/ann/d2", "devices/bob/#", "$share/g/#", "$share/g/devices/ann/+")) {
                assertRefused(REFUSED, () -> Door.subscribe(device, filter));
            }
            // As in Mosquitto, a wider filter gets what the user may read, and a denied QoS 0 publish is dropped.
            BlockingQueue<String> topics = new LinkedBlockingQueue<>();
            device.subscribe("devices/#", 1, (topic, message) -> topics.add(topic + " " + message.isRetained()));
            device.publish("theirs/a", new byte[1], 0, false);
            assertThat(topics.poll(20, TimeUnit.SECONDS)).isEqualTo("devices/ann/d1 true");
            publish("devices/ann/d2", "not for it");
            publish("devices/ann/d1", "for it");
            assertThat(topics.poll(20, TimeUnit.SECONDS)).isEqualTo("devices/ann/d1 false");
            device.unsubscribe("devices/#");
            Door.hangUp(device);
        }

        MqttClient wild = ann.mqtt("#", ann.mqttOptions());
        assertRefused(REFUSED, () -> Door.subscribe(wild, "devices/ann/d1"));
        assertRefused(REFUSED, () -> Door.subscribe(wild, "$share/g/devices/ann/#"));
        Door.hangUp(wild);
    }

    @Test
    void aWillAHomeTopicAndAReplyAddressAreNoWayRound() throws Exception {
        MqttConnectOptions options = ann.mqttOptions();
        options.setWill("theirs/will", new byte[1], 1, false);
        assertRefused(REFUSED, () -> ann.mqtt("will", options));

        admin.rest("PUT", "/v1/queues/watch", json("{'topics': ['mined/in']}"));
        ann.rest("POST", "/v1/logs/mined.in/records", "not for the topic");
        publish("mined/in", "not for the log");
        assertThat(ann.rest("GET", "/v1/logs/mined.in/records", ""))
                .contains("not for the topic")
                .doesNotContain("not for the log");
        assertThat(messages("watch")).isEqualTo(1);

        ann.rest("PUT", "/v1/queues/mine.requests", "");
        ann.http()
                .send(
                        ann.request("/v1/queues/mine.requests/messages")
                                .header("Crossdock-Reply-To", "queue://theirs")
                                .POST(HttpRequest.BodyPublishers.ofString("x"))
                                .build(),
                        HttpResponse.BodyHandlers.discarding());
        try (var connection = ann.rabbit()) {
            var channel = connection.createChannel();
            String replyTo = channel.basicGet("mine.requests", true).getProps().getReplyTo();
            assertRefused(REFUSED, () -> Door.AMQP_0_9_1.send(ann, replyTo));
        }
        assertThat(messages("theirs")).isEqualTo(1);
    }

    @Test
    void anotherUsersSessionIsOutOfReach() throws Exception {
        Login bob = user("bob", "");
        MqttConnectOptions lasting = bob.mqttOptions();
        lasting.setCleanSession(false);
        MqttClient client = bob.mqtt("bobs", lasting);
        Door.subscribe(client, "mine/bob");
        assertRefused(REFUSED, () -> ann.mqtt("bobs", ann.mqttOptions()));
        Door.hangUp(client);
        assertRefused(REFUSED, () -> ann.mqtt("bobs", ann.mqttOptions()));
        assertRefused(REFUSED, () -> ann.rest("POST", "/v1/queues/%24mqtt%2Fbobs/receive", ""));
        assertRefused(REFUSED, () -> ann.rest("DELETE", "/v1/queues/%24mqtt%2Fbobs", ""));
    }

    @Test
    void deletingAUserEndsItsConnectionsAndWhatItLeftStored() throws Exception {
        Login gone = user("gone", "");
        gone.rest("PUT", "/v1/queues/mine.left", json("{'topics': ['mine/left']}"));
        var rabbit = gone.rabbit();
        rabbit.createChannel().queueBind("mine.left", "amq.topic", "mine.bound");
        MqttConnectOptions options = gone.mqttOptions();
        options.setWill("mine/will", new byte[1], 1, true);
        MqttClient mqtt = gone.mqtt("gone", options);
        InputStream events = gone.http()
                .send(gone.request("/v1/topics/mine/left").build(), HttpResponse.BodyHandlers.ofInputStream())
                .body();
        publish("mine/left", "before");
        publish("mine/bound", "before");

        admin.rest("DELETE", "/v1/users/gone?force=true", "");
        publish("mine/left", "after");
        publish("mine/bound", "after");

        assertThat(messages("mine.left")).isEqualTo(2);
        await().until(() -> !mqtt.isConnected() && !rabbit.isOpen());
        ByteArrayOutputStream seen = new ByteArrayOutputStream();
        assertThatThrownBy(() -> events.transferTo(seen)).isInstanceOf(IOException.class);
        assertThat(seen.toString(UTF_8)).doesNotContain("after");
        await().untilAsserted(() ->
                assertThat(admin.rest("GET", "/metrics", "")).contains("event=\"mqtt.wills.refused\"} 1.0"));
        assertRefused(BAD_LOGIN, () -> Door.REST.send(gone, "mine"));

        ann.rest("PUT", "/v1/queues/mine.left", json("{'topics': ['mine/left']}"));
        publish("mine/left", "taken over");
        assertThat(messages("mine.left")).isEqualTo(3);
    }

    @Test
    void aNewRightKeepsAConnectionAndALostOneEndsIt() throws Exception {
        admin.rest("PUT", "/v1/roles/changing", json("{'receive': ['topic://c/1']}"));
        admin.rest("PUT", "/v1/users/cy", json("{'password': 'p', 'roles': ['changing']}"));
        Login cy = login("cy", "p");
        MqttClient client = cy.mqtt("cy", cy.mqttOptions());
        admin.rest("PUT", "/v1/roles/changing", json("{'receive': ['topic://c/#']}"));
        Door.subscribe(client, "c/2");
        admin.rest("PUT", "/v1/roles/changing", json("{'receive': ['topic://c/1']}"));
        await().until(() -> !client.isConnected());
        admin.rest("PUT", "/v1/users/cy", json("{'password': 'new', 'roles': ['changing']}"));
        assertRefused(BAD_LOGIN, () -> cy.rest("GET", "/v1/self", ""));
    }

    @Test
    void eachLimitOfAUserIsRefusedByName() throws Exception {
        Login limited =
                user("limited", ", 'maxConnections': 1, 'maxSubscriptions': 2, 'maxDestinations': 1, 'maxRate': 1");
        limited.rest("PUT", "/v1/queues/mine.first", "");
        assertRefused(".*maxDestinations.*", () -> limited.rest("PUT", "/v1/logs/mine.second", ""));
        assertRefused(
                ".*maxSubscriptions.*",
                () -> limited.rest("PUT", "/v1/queues/mine.first", json("{'topics': ['mine/1', 'mine/2', 'mine/3']}")));
        assertRefused(".*maxRate.*", () -> {
            for (int i = 0; i < 100; i++) {
                Door.REST.send(limited, "mine");
            }
        });
        Door.mqtt(limited, client -> {
            assertRefused(".*maxConnections.*", () -> limited.rest("GET", "/v1/self", ""));
            Door.subscribe(client, "mine/1");
            Door.subscribe(client, "mine/2");
            assertRefused(REFUSED, () -> Door.subscribe(client, "mine/3"));
            // Its rate is used up, so this waits and is not lost.
            client.publish("mine/paced", new byte[1], 1, false);
        });
    }

    @Test
    void anAllowedOriginGetsCorsHeaders() throws Exception {
        HttpRequest.Builder preflight = login(null, null)
                .request("/v1/topics/mine/a")
                .method("OPTIONS", HttpRequest.BodyPublishers.noBody())
                .header("Access-Control-Request-Method", "POST")
                .header("Access-Control-Request-Headers", "authorization");
        HttpResponse<Void> allowed = ann.http()
                .send(
                        preflight.setHeader("Origin", "https://shop.example").build(),
                        HttpResponse.BodyHandlers.discarding());
        assertThat(allowed.headers().map())
                .containsEntry("access-control-allow-origin", List.of("https://shop.example"))
                .containsEntry("access-control-allow-headers", List.of("authorization"));
        assertThat(ann.http()
                        .send(
                                preflight
                                        .setHeader("Origin", "https://other.example")
                                        .build(),
                                HttpResponse.BodyHandlers.discarding())
                        .statusCode())
                .isEqualTo(403);
    }

    @Test
    void aNewCertificateIsServedWithoutARestart() throws Exception {
        Certificates.Managers trust = certificates.client(null);
        Certificate old = served(trust, "mqtt-tls");
        certificates.issue("server");
        for (String listener : List.of("mqtt-tls", "http-tls")) {
            await().until(() -> !served(trust, listener).equals(old));
        }
    }

    private Certificate served(Certificates.Managers trust, String listener) throws Exception {
        try (SSLSocket socket =
                (SSLSocket) trust.context().getSocketFactory().createSocket("127.0.0.1", broker.port(listener))) {
            return socket.getSession().getPeerCertificates()[0];
        }
    }

    private void publish(String topic, String text) throws Exception {
        admin.rest("POST", "/v1/topics/" + topic, text);
    }

    private long messages(String queue) throws Exception {
        return new JsonObject(admin.rest("GET", "/v1/queues/" + queue, ""))
                .getJsonObject("status")
                .getLong("messages");
    }

    private Login login(String user, String password) {
        return new Login(broker::port, user, password);
    }

    /** A token's user, with these roles. */
    private Login holder(String name, String... roles) {
        return login(
                name,
                token(
                        "{'sub':'" + name + "','aud':'broker','roles':['" + String.join("','", roles) + "'],'exp':%d}",
                        3_600,
                        SECRET));
    }

    /** Each key is the shared secret with this ending. */
    private void writeKeys(String... endings) throws IOException {
        Files.writeString(
                broker.folder().resolve("keys.json"),
                json(Stream.of(endings)
                        .map(ending -> "{'kty':'oct','alg':'HS256','k':'" + encode(SECRET + ending) + "'}")
                        .collect(Collectors.joining(",", "{'keys':[", "]}"))));
    }

    private Login user(String name, String limits) throws Exception {
        assertThat(new JsonObject(admin.rest(
                                "PUT", "/v1/users/" + name, json("{'password': 'p', 'roles': ['own']" + limits + "}")))
                        .getBoolean("hasPassword"))
                .isTrue();
        return login(name, "p");
    }

    private static String token(String claims, long seconds, String secret) {
        String signed = encode("{'alg':'HS256','typ':'JWT'}") + "."
                + encode(claims.formatted(Instant.now().getEpochSecond() + seconds));
        return signed + "."
                + Base64.getUrlEncoder()
                        .withoutPadding()
                        .encodeToString(PasswordHash.hmac(256, secret.getBytes(UTF_8), signed));
    }

    private static String encode(String text) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json(text).getBytes(UTF_8));
    }

    private static String json(String text) {
        return text.replace('\'', '"');
    }
}
