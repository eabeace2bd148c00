package io.crossdock.system;

import static io.crossdock.system.Refusals.BAD_LOGIN;
import static io.crossdock.system.Refusals.REFUSED;
import static io.crossdock.system.Refusals.assertRefused;
import static io.crossdock.system.Slapd.PEOPLE;
import static io.crossdock.system.Slapd.SEARCHER;
import static io.crossdock.system.Slapd.WORKERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.embed.Crossdock;
import io.crossdock.system.Door.Login;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Logins against OpenLDAP on loopback, also while it refuses, hangs and is gone. */
class DirectoryTest {
    private static final String ANN = "uid=ann," + PEOPLE;
    private static final String ODD = "o, (x)*\\+ü";
    private static final String UNAVAILABLE = "(?s).*the directory cannot check logins.*";
    private static final String FAILING = "crossdock_login_source_failing{source=\"ldap\"} 1.0";

    @TempDir
    static Path folder;

    private static Certificates certificates;
    private static Slapd directory;

    @BeforeAll
    static void startDirectory() throws Exception {
        certificates = Certificates.create(folder);
        directory = new Slapd(certificates, "server");
        directory.add("ou=retired," + PEOPLE, "organizationalUnit");
        List<String> workers = new ArrayList<>();
        for (String name : List.of("ann", "bob", "admin", "twin", "joiner", "mover")) {
            workers.add(directory.addUser("uid=" + name, name));
        }
        workers.add(directory.addUser("uid=o\\, (x)*\\\\\\+ü", ODD));
        workers.add(directory.addUser("uid=twin,ou=retired", "twin"));
        workers.add(directory.addUser("uid=old,ou=retired", "old"));
        workers.add(directory.addUser("uid=alias", "boss", "alias"));
        directory.addGroup(WORKERS, workers);
        directory.addGroup("cn=guests,dc=test", List.of(directory.addUser("uid=guest", "guest")));
        for (int i = 0; i < 3; i++) {
            directory.addGroup("cn=club" + i + ",dc=test", List.of("uid=joiner," + PEOPLE));
        }
    }

    @BeforeEach
    void forgetBinds() {
        directory.newBinds();
    }

    @AfterAll
    static void stopDirectory() throws Exception {
        if (directory != null) {
            directory.close();
        }
    }

    private static Crossdock.Builder broker() {
        return broker(directory.url("ldaps"));
    }

    private static Crossdock.Builder broker(String urls) {
        return directory
                .broker(urls)
                .set("admin.password", "root")
                .set("ldap.timeout", "1m")
                .set("ldap.cacheTime", "1h")
                .set("security.maxLoginDelay", "1ms");
    }

    private static String self(Crossdock broker, String user, String password) throws Exception {
        return new Login(broker::port, user, password).rest("GET", "/v1/self", "");
    }

    private static String metrics(Crossdock broker) throws Exception {
        return new Login(broker::port, "admin", "root").rest("GET", "/metrics", "");
    }

    @Test
    void aUserWhoIsFoundHasTheRolesOfItsGroupsOnEveryProtocol() throws Exception {
        try (Crossdock broker = broker().start();
                AuditLines audit = new AuditLines()) {
            Login ann = new Login(broker::port, "ann", "p");
            for (Door door : Door.values()) {
                door.send(ann, "mine");
            }
            assertRefused(REFUSED, () -> Door.REST.send(ann, "theirs"));
            assertThat(directory.newBinds()).containsOnly(SEARCHER, ANN).containsOnlyOnce(ANN);
            for (String spelling : List.of("ANN", " ann", "ａnn")) {
                assertThat(self(broker, spelling, "p")).contains("\"user\":\"ann\"", "[\"worker\"]");
            }
            assertThat(self(broker, ODD, "p")).contains("worker");

            assertRefused(BAD_LOGIN, () -> self(broker, "ann", "wrong"));
            for (String name : List.of("nobody", "an*", "ann)(uid=ann", "\\61nn", "twin", "admin")) {
                assertRefused(BAD_LOGIN, () -> self(broker, name, "p"));
            }
            assertRefused(".*broker's own.*", () -> self(broker, "ADMIN", "p"));
            assertThat(audit.lines).anyMatch(line -> line.matches(".*login-failed.*admin.*broker's own.*"));
            assertRefused(".*no group of ldap.groupRoles.*", () -> self(broker, "guest", "p"));
            assertRefused(".*exactly one usable name.*", () -> self(broker, "alias", "p"));
            directory.newBinds();
            assertRefused(BAD_LOGIN, () -> self(broker, "ann", ""));
            assertRefused(BAD_LOGIN, () -> self(broker, "ann", "\0"));
            assertThat(directory.newBinds()).doesNotContain(ANN);

            var connection = ann.rabbit();
            new Login(broker::port, "admin", "root").rest("PUT", "/v1/users/ann", "{}");
            await().until(() -> !connection.isOpen());
        }
    }

    @Test
    void aGroupGivesARoleInOneNamespace() throws Exception {
        try (Crossdock broker = broker().set("ldap.groupRoles", WORKERS + " -> shop:worker")
                .set("amqp.virtualHosts", "shop,erp")
                .start()) {
            Login ann = new Login(broker::port, "ann", "p");
            for (Door door : Door.values()) {
                door.send(ann, "mine");
                door.send(ann.in("shop"), "mine");
            }

            Login root = new Login(broker::port, "admin", "root");
            assertThat(root.in("shop").rest("GET", "/v1/queues", "")).contains("mine");
            assertThat(root.rest("GET", "/v1/queues", "")).doesNotContain("mine");
            for (String other : List.of("erp", "default")) {
                assertRefused(".*no role.*", () -> ann.in(other).rest("GET", "/v1/self", ""));
            }
        }
    }

    @Test
    void aUserBindsByItsDnOverStartTlsAndItsGroupsAreSearchedFor() throws Exception {
        try (Crossdock broker = broker(directory.url("ldap"))
                .set("ldap.bindDn", "")
                .set("ldap.bindPassword", "")
                .set("ldap.userBase", "")
                .set("ldap.userDn", "uid=${user}," + PEOPLE)
                .set("ldap.groupBase", "dc=test")
                .set("ldap.cacheSize", 1)
                .start()) {
            assertThat(self(broker, "ann", "p")).contains("worker");
            assertThat(self(broker, ODD, "p")).contains("worker");
            self(broker, "ann", "p");
            self(broker, "ann", "p");
            assertThat(directory.newBinds())
                    .as("the second user pushed the first out of the cache")
                    .hasSize(3);

            assertRefused(".*no group.*", () -> self(broker, "guest", "p"));
            assertRefused(".*more groups.*", () -> self(broker, "joiner", "p"));
            assertThat(metrics(broker)).doesNotContain(FAILING);
            for (String name : List.of("old,ou=retired", "nobody", "#0403616e6e", "ann\\")) {
                assertRefused(BAD_LOGIN, () -> self(broker, name, "p"));
            }
            assertRefused(BAD_LOGIN, () -> self(broker, "ann", "wrong"));
            assertRefused(BAD_LOGIN, () -> self(broker, "ann", ""));
            assertRefused(BAD_LOGIN, () -> self(broker, null, null));
        }
    }

    @Test
    void aUserWhoBindsAndThenSearchesMustKnowThePasswordOfWhatItFinds() throws Exception {
        // The search for this user's name finds Bob, whose password is another.
        String standIn = directory.addUser("uid=stand-in", "stand-in");
        directory.replace(standIn, "userPassword", "own");
        directory.replace("uid=bob," + PEOPLE, "mail", "stand-in");
        try (Crossdock broker = broker().set("ldap.bindDn", "")
                .set("ldap.bindPassword", "")
                .set("ldap.userDn", "uid=${user}," + PEOPLE)
                .set("ldap.userFilter", "(mail=${user})")
                .start()) {
            assertRefused(BAD_LOGIN, () -> self(broker, "stand-in", "own"));
            assertThat(directory.newBinds()).containsExactly(standIn, "uid=bob," + PEOPLE);

            directory.replace("uid=bob," + PEOPLE, "mail", "bob");
            assertThat(self(broker, "bob", "p")).contains("worker");
        }
    }

    @Test
    void noPasswordGoesToAServerThatHasNotProvedItsName() throws Exception {
        // The authority's own certificate is trusted, and names no host.
        try (Slapd misnamed = new Slapd(certificates, "ca");
                Slapd plain = new Slapd(certificates, null)) {
            try (Crossdock broker = broker(
                                    String.join(",", misnamed.url("ldaps"), misnamed.url("ldap"), plain.url("ldap")))
                            .start();
                    Crossdock distrusting = broker(directory.url("ldaps") + "," + directory.url("ldap"))
                            .set("ldap.ca", "")
                            .start()) {
                assertRefused(UNAVAILABLE, () -> self(broker, "ann", "p"));
                assertRefused(UNAVAILABLE, () -> self(distrusting, "ann", "p"));
                assertThat(List.of(misnamed, plain, directory))
                        .allSatisfy(server -> assertThat(server.newBinds()).isEmpty());
            }
            // A loopback IP address needs no name, so this shows that only the name was wrong.
            try (Crossdock byAddress = broker(misnamed.url("ldaps").replace("localhost", "127.0.0.1"))
                    .start()) {
                assertRefused(BAD_LOGIN, () -> self(byAddress, "ann", "p"));
                assertThat(misnamed.newBinds()).contains(SEARCHER);
            }
        }
    }

    @Test
    void aDirectoryThatHangsOrIsGoneLetsNobodyNewInAndStallsNobodyElse() throws Exception {
        try (Crossdock broker =
                broker().set("ldap.connections", 2).user("local", "p", "admin").start()) {
            self(broker, "ann", "p");
            Login bob = new Login(broker::port, "bob", "p");
            List<Future<HttpResponse<String>>> waiting = new ArrayList<>();
            try {
                directory.freeze(true);
                for (int i = 0; i < 12; i++) {
                    waiting.add(bob.http()
                            .sendAsync(bob.request("/v1/self").build(), HttpResponse.BodyHandlers.ofString()));
                }
                Program.awaitUntil(
                        () -> metrics(broker).matches("(?s).*crossdock_connections\\{listener=\"http\"} 1[3-9].*"));
                Door.MQTT.send(new Login(broker::port, "local", "p"), "mine");
                Door.MQTT.send(new Login(broker::port, "ann", "p"), "mine");
                assertThat(waiting).noneMatch(Future::isDone);

                directory.stop();
                for (Future<HttpResponse<String>> answer : waiting) {
                    assertThat(answer.get().statusCode()).isEqualTo(503);
                }
                assertRefused("(?s).*unavailable.*", () -> Door.MQTT.send(bob, "mine"));
                assertThat(metrics(broker)).contains(FAILING);
            } finally {
                directory.stop();
                directory.start();
            }
            assertThat(self(broker, "bob", "p")).contains("worker");
            assertThat(metrics(broker)).doesNotContain(FAILING);
        }
    }

    @Test
    void aDirectoryThatRefusesTheSearchAccountShowsBeforeAnyLoginAndIsNotTheUsersFault() throws Exception {
        try (Crossdock broker = broker().set("ldap.bindPassword", "wrong").start()) {
            Program.awaitUntil(() -> metrics(broker).contains(FAILING));
            assertRefused(UNAVAILABLE, () -> self(broker, "ann", "p"));
        }
    }

    @Test
    void aServerThatFallsSilentTimesOutAndIsPassedOver() throws Exception {
        // It passes on the request for StartTLS and its answer, and then stalls the handshake.
        AtomicInteger pieces = new AtomicInteger();
        try (Relay silent = new Relay(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                () -> directory.address("ldap"),
                (from, to) -> pieces.incrementAndGet() > 2)) {
            String address = "://localhost:" + silent.port();
            try (Crossdock broker = broker(
                            "ldap" + address + ",ldaps" + address + ",ldap" + address + "," + directory.url("ldaps"))
                    .set("ldap.connections", 1)
                    .set("ldap.timeout", "300ms")
                    .start()) {
                // On a busy machine the working server may miss so short a timeout too.
                await().atMost(Program.PATIENCE).ignoreExceptions().untilAsserted(() -> self(broker, "ann", "p"));
            }
            try (Crossdock broker =
                    broker("ldaps" + address).set("ldap.timeout", "100ms").start()) {
                assertRefused("(?s).*try again later.*", () -> self(broker, "ann", "p"));
            }
        }
    }

    @Test
    void aNewGroupOrPasswordHoldsOnceTheTimeInTheCacheIsOver() throws Exception {
        try (Crossdock broker = broker().set("ldap.cacheTime", "50ms").start()) {
            assertThat(self(broker, "mover", "p")).doesNotContain("\"admin\"");
            directory.addGroup("cn=others,dc=test", List.of("uid=mover," + PEOPLE));
            await().untilAsserted(() -> assertThat(self(broker, "mover", "p")).contains("\"admin\""));
            directory.replace("uid=mover," + PEOPLE, "userPassword", "new");
            await().untilAsserted(() -> assertRefused(BAD_LOGIN, () -> self(broker, "mover", "p")));
            self(broker, "mover", "new");
        }
    }

    @Test
    void settingsThatCannotWorkStopTheStart() {
        Map.of(
                        "ldap.urls",
                        "http://localhost",
                        "ldap.bindPassword",
                        "",
                        "ldap.userFilter",
                        "(uid=ann)",
                        "ldap.groupRoles",
                        "workers -> worker")
                .forEach((key, value) -> assertRefused(
                        "(?s).*" + key + ".*", () -> broker().set(key, value).start()));
    }
}
