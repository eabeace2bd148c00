package io.crossdock.system;

import static io.crossdock.system.Refusals.BAD_LOGIN;
import static io.crossdock.system.Refusals.REFUSED;
import static io.crossdock.system.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.unboundid.ldap.listener.InMemoryDirectoryServer;
import com.unboundid.ldap.listener.InMemoryDirectoryServerConfig;
import com.unboundid.ldap.listener.InMemoryListenerConfig;
import com.unboundid.ldap.listener.interceptor.InMemoryInterceptedSimpleBindRequest;
import com.unboundid.ldap.listener.interceptor.InMemoryOperationInterceptor;
import com.unboundid.ldap.sdk.LDAPException;
import com.unboundid.ldap.sdk.ResultCode;
import io.crossdock.embed.Crossdock;
import io.crossdock.system.Door.Login;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Logins against a directory server on loopback, which can also refuse and hang. */
class DirectoryTest {
    private static final String PEOPLE = "ou=people,dc=test";
    private static final String WORKERS = "cn=workers,dc=test";
    private static final String UNAVAILABLE = "(?s).*the directory cannot check logins.*";
    private static final List<String> binds = new CopyOnWriteArrayList<>();

    @TempDir
    static Path folder;

    private static Certificates certificates;
    private static InMemoryDirectoryServer directory;
    private static volatile CompletableFuture<ResultCode> bindResult;

    @BeforeAll
    static void startDirectory() throws Exception {
        certificates = Certificates.create(folder);
        SSLContext right = certificates.client("server").context();
        // The authority's own certificate is trusted, and names no host.
        SSLContext misnamed = certificates.client("ca").context();
        InetAddress loopback = InetAddress.getLoopbackAddress();
        InMemoryDirectoryServerConfig config = new InMemoryDirectoryServerConfig("dc=test");
        config.setSchema(null);
        config.addAdditionalBindCredentials("cn=searcher", "s");
        config.setListenerConfigs(
                InMemoryListenerConfig.createLDAPSConfig("ldaps", loopback, 0, right.getServerSocketFactory(), null),
                InMemoryListenerConfig.createLDAPSConfig(
                        "ldaps-misnamed", loopback, 0, misnamed.getServerSocketFactory(), null),
                InMemoryListenerConfig.createLDAPConfig("ldap", loopback, 0, right.getSocketFactory()),
                InMemoryListenerConfig.createLDAPConfig("ldap-misnamed", loopback, 0, misnamed.getSocketFactory()),
                InMemoryListenerConfig.createLDAPConfig("ldap-plain", loopback, 0, null));
        config.addInMemoryOperationInterceptor(new InMemoryOperationInterceptor() {
            @Override
            public void processSimpleBindRequest(InMemoryInterceptedSimpleBindRequest bind) throws LDAPException {
                binds.add(bind.getRequest().getBindDN());
                ResultCode result = bindResult.join();
                if (!result.equals(ResultCode.SUCCESS)) {
                    throw new LDAPException(result);
                }
            }
        });
        directory = new InMemoryDirectoryServer(config);
        directory.add("dn: dc=test", "objectClass: top");
        directory.add("dn: " + PEOPLE, "objectClass: top");
        directory.add("dn: ou=retired," + PEOPLE, "objectClass: top");
        for (String name : List.of("ann", "bob", "admin", "twin")) {
            addUser("uid=" + name, name, WORKERS);
        }
        addUser("uid=o\\, (x)*", "o, (x)*", WORKERS);
        addUser("uid=twin,ou=retired", "twin", WORKERS);
        addUser("uid=old,ou=retired", "old", WORKERS);
        addUser("uid=guest", "guest", "cn=guests,dc=test");
        directory.add(
                "dn: " + WORKERS, "objectClass: top", "member: uid=ann," + PEOPLE, "member: uid=o\\, (x)*," + PEOPLE);
        directory.startListening();
    }

    private static void addUser(String rdn, String name, String group) throws Exception {
        directory.add(
                "dn: " + rdn + "," + PEOPLE,
                "objectClass: top",
                "uid: " + name,
                "userPassword: p",
                "memberOf: " + group);
    }

    @BeforeEach
    void answerNormally() {
        bindResult = CompletableFuture.completedFuture(ResultCode.SUCCESS);
        binds.clear();
    }

    @AfterAll
    static void stopDirectory() {
        directory.shutDown(true);
    }

    private static String url(String listener) {
        return listener.split("-", 2)[0] + "://localhost:" + directory.getListenPort(listener);
    }

    private static Crossdock.Builder broker(String urls) {
        return Crossdock.builder()
                .set("ldap.urls", urls)
                .set("ldap.ca", certificates.path("ca.pem"))
                .set("ldap.timeout", "1m")
                .set("ldap.cacheTime", "1h")
                .set("ldap.groupRoles", "CN=Workers, DC=test -> worker; cn=others,dc=test -> admin")
                .set("security.maxLoginDelay", "1ms")
                .declare("roles", "worker", Map.of("send", List.of("queue://mine", "log://mine")));
    }

    private static Crossdock.Builder searching(String urls) {
        return broker(urls)
                .set("ldap.bindDn", "cn=searcher")
                .set("ldap.bindPassword", "s")
                .set("ldap.userBase", PEOPLE);
    }

    private static String self(Crossdock broker, String user, String password) throws Exception {
        return new Login(broker::port, user, password).rest("GET", "/v1/self", "");
    }

    @Test
    void aUserWhoIsFoundHasTheRolesOfItsGroupsOnEveryProtocol() throws Exception {
        try (Crossdock broker =
                searching(url("ldaps")).set("admin.password", "root").start()) {
            Login ann = new Login(broker::port, "ann", "p");
            for (Door door : Door.values()) {
                door.send(ann, "mine");
            }
            assertRefused(REFUSED, () -> Door.REST.send(ann, "theirs"));
            assertThat(binds).containsExactly("cn=searcher", "uid=ann," + PEOPLE);
            assertThat(self(broker, "ANN", "p")).contains("\"user\":\"ann\"", "[\"worker\"]");
            assertThat(self(broker, "o, (x)*", "p")).contains("worker");

            assertRefused(BAD_LOGIN, () -> self(broker, "ann", "wrong"));
            for (String name : List.of("nobody", "an*", "ann)(uid=ann", "twin", "admin")) {
                assertRefused(BAD_LOGIN, () -> self(broker, name, "p"));
            }
            assertRefused(".*broker's own.*", () -> self(broker, "ADMIN", "p"));
            assertRefused(".*no group of ldap.groupRoles.*", () -> self(broker, "guest", "p"));
            binds.clear();
            assertRefused(BAD_LOGIN, () -> self(broker, "ann", ""));
            assertRefused(BAD_LOGIN, () -> self(broker, "ann", "\0"));
            assertThat(binds).isEmpty();

            var connection = ann.rabbit();
            new Login(broker::port, "admin", "root").rest("PUT", "/v1/users/ann", "{}");
            await().until(() -> !connection.isOpen());
        }
    }

    @Test
    void aUserBindsByItsDnOverStartTlsAndItsGroupsAreSearchedFor() throws Exception {
        try (Crossdock broker = broker(url("ldap"))
                .set("ldap.userDn", "uid=${user}," + PEOPLE)
                .set("ldap.groupBase", "dc=test")
                .set("ldap.cacheSize", 1)
                .start()) {
            assertThat(self(broker, "ann", "p")).contains("worker");
            assertThat(self(broker, "o, (x)*", "p")).contains("worker");
            self(broker, "ann", "p");
            self(broker, "ann", "p");
            assertThat(binds)
                    .as("the second user pushed the first out of the cache")
                    .hasSize(3);

            assertRefused(".*no group.*", () -> self(broker, "bob", "p"));
            assertRefused(BAD_LOGIN, () -> self(broker, "old,ou=retired", "p"));
            assertRefused(BAD_LOGIN, () -> self(broker, "ann", "wrong"));
            assertRefused(BAD_LOGIN, () -> self(broker, null, null));
        }
    }

    @Test
    void noPasswordGoesToAServerThatHasNotProvedItsName() throws Exception {
        try (Crossdock broker = searching(
                                String.join(",", url("ldaps-misnamed"), url("ldap-misnamed"), url("ldap-plain")))
                        .start();
                Crossdock distrusting = searching(url("ldaps") + "," + url("ldap"))
                        .set("ldap.ca", "")
                        .start()) {
            assertRefused(UNAVAILABLE, () -> self(broker, "ann", "p"));
            assertRefused(UNAVAILABLE, () -> self(distrusting, "ann", "p"));
            assertThat(binds).isEmpty();
        }
        // A loopback IP address needs no name, so this shows that only the name was wrong.
        try (Crossdock byAddress = searching(url("ldaps-misnamed").replace("localhost", "127.0.0.1"))
                .start()) {
            assertThat(self(byAddress, "ann", "p")).contains("worker");
        }
    }

    @Test
    void aDirectoryThatHangsOrRefusesLetsNobodyNewInAndStallsNobodyElse() throws Exception {
        try (Crossdock broker =
                searching(url("ldaps")).user("local", "p", "admin").start()) {
            self(broker, "ann", "p");
            binds.clear();
            bindResult = new CompletableFuture<>();
            Login bob = new Login(broker::port, "bob", "p");
            List<Future<HttpResponse<String>>> waiting = new ArrayList<>();
            try {
                for (int i = 0; i < 12; i++) {
                    waiting.add(bob.http()
                            .sendAsync(bob.request("/v1/self").build(), HttpResponse.BodyHandlers.ofString()));
                }
                await().atMost(Program.PATIENCE).until(() -> binds.size() == 8);

                Door.MQTT.send(new Login(broker::port, "local", "p"), "mine");
                Door.MQTT.send(new Login(broker::port, "ann", "p"), "mine");
                assertThat(waiting).noneMatch(Future::isDone);
            } finally {
                bindResult.complete(ResultCode.BUSY);
            }
            for (Future<HttpResponse<String>> answer : waiting) {
                assertThat(answer.get().statusCode()).isEqualTo(503);
            }
            answerNormally();
            assertThat(self(broker, "bob", "p")).contains("worker");
        }
    }

    @Test
    void aServerThatIsSilentTimesOutAndOneThatFailsIsPassedOver() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            String address = "://localhost:" + silent.getLocalPort();
            try (Crossdock broker = searching("ldaps" + address + ",ldap" + address + "," + url("ldaps"))
                    .set("ldap.timeout", "300ms")
                    .start()) {
                // On a busy machine the working server may miss so short a timeout too.
                await().atMost(Program.PATIENCE).ignoreExceptions().untilAsserted(() -> self(broker, "ann", "p"));
            }
            try (Crossdock broker =
                    searching("ldaps" + address).set("ldap.timeout", "100ms").start()) {
                assertRefused(UNAVAILABLE, () -> self(broker, "ann", "p"));
            }
        }
    }

    @Test
    void aLoginIsCheckedAgainOnceItsTimeInTheCacheIsOver() throws Exception {
        try (Crossdock broker =
                searching(url("ldaps")).set("ldap.cacheTime", "50ms").start()) {
            self(broker, "ann", "p");
            bindResult = CompletableFuture.completedFuture(ResultCode.UNAVAILABLE);
            await().untilAsserted(() -> assertRefused(UNAVAILABLE, () -> self(broker, "ann", "p")));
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
                        "(?s).*" + key + ".*",
                        () -> searching(url("ldaps")).set(key, value).start()));
    }
}
