package io.crossdock.system;

import static io.crossdock.system.LoopbackIssuer.sign;
import static io.crossdock.system.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.embed.Crossdock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Logins by OpenLDAP and by an issuer's tokens, on a cluster and by the thousand. */
@Tag("load")
class CompanyLoginsLoadTest {
    private static final int CLIENTS = 1_000;
    private static final String SERVER_UNAVAILABLE = "0x88";
    private static final byte[] BODY = "hello".getBytes(UTF_8);

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private Slapd directory;

    @BeforeEach
    void startDirectory() throws Exception {
        directory = new Slapd(Certificates.create(broker.folder()), "server");
    }

    @AfterEach
    void stopDirectory() throws IOException {
        if (directory != null) {
            directory.close();
        }
    }

    private void addWorkers(int count) throws Exception {
        List<String> workers = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            workers.add(directory.addUser("uid=u" + i, "u" + i));
        }
        directory.addGroup(Slapd.WORKERS, workers);
    }

    @Test
    void aThousandClientsLogInThroughASlowDirectoryWhileALocalUsersTrafficGoesOn() throws Exception {
        addWorkers(CLIENTS);
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        try (Relay slow = new Relay(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                        () -> directory.address("ldaps"),
                        (from, to) -> false);
                Crossdock node = directory
                        .broker("ldaps://localhost:" + slow.port())
                        .set("ldap.cacheTime", "0s")
                        .user("local", "p", "admin")
                        .start()) {
            slow.delay(25);
            InetSocketAddress mqtt = new InetSocketAddress(InetAddress.getLoopbackAddress(), node.port("mqtt"));
            CountDownLatch go = new CountDownLatch(1);
            AtomicInteger retries = new AtomicInteger();
            AtomicInteger admitted = new AtomicInteger();
            List<Future<RawMqtt>> clients = IntStream.range(0, CLIENTS)
                    .mapToObj(i -> threads.submit(() -> {
                        go.await();
                        RawMqtt client = logInWithRetries(mqtt, "u" + i, retries);
                        admitted.incrementAndGet();
                        return client;
                    }))
                    .toList();

            long startNanos = System.nanoTime();
            long longestNanos = 0;
            int roundTripsInTheThick = 0;
            try (RawMqtt local = logIn(mqtt, "local", "p").subscribe("echo", 0)) {
                go.countDown();
                while (!clients.stream().allMatch(Future::isDone)) {
                    long sentNanos = System.nanoTime();
                    local.publish("echo", 0, false, BODY);
                    assertThat(local.receive()).isEqualTo(BODY);
                    longestNanos = Math.max(longestNanos, System.nanoTime() - sentNanos);
                    roundTripsInTheThick += admitted.get() > CLIENTS / 10 && admitted.get() < CLIENTS / 2 ? 1 : 0;
                }
            }
            System.out.printf(
                    "%d logins took %d ms and %d retries; the local user's longest round trip took %d ms%n",
                    admitted.get(),
                    (System.nanoTime() - startNanos) / 1_000_000,
                    retries.get(),
                    longestNanos / 1_000_000);

            assertThat(roundTripsInTheThick)
                    .as("round trips while most clients waited")
                    .isGreaterThan(100);
            for (Future<RawMqtt> client : clients) {
                try (RawMqtt worker = client.get()) {
                    worker.publish("$queue/mine", 1, false, BODY);
                    worker.awaitAcknowledgement();
                }
            }
        } finally {
            threads.shutdownNow();
        }
    }

    /** Only a broker that says it is unavailable is asked again, and only a few times. */
    private static RawMqtt logInWithRetries(InetSocketAddress mqtt, String user, AtomicInteger retries)
            throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                return logIn(mqtt, user, "p");
            } catch (IOException refused) {
                if (attempt == 10 || !String.valueOf(refused.getMessage()).contains(SERVER_UNAVAILABLE)) {
                    throw refused;
                }
                retries.incrementAndGet();
            }
        }
    }

    private static RawMqtt logIn(InetSocketAddress mqtt, String user, String password) throws IOException {
        return new RawMqtt(mqtt, "", false, user, password);
    }

    @Test
    void onceLoginsHaveWaitedLongTheNewestIsCheckedFirst() throws Exception {
        addWorkers(4);
        ExecutorService threads = Executors.newCachedThreadPool();
        try (Crossdock node = directory
                .broker(directory.url("ldaps"))
                .set("ldap.connections", 1)
                .set("ldap.timeout", "1m")
                .start()) {
            InetSocketAddress mqtt = new InetSocketAddress(InetAddress.getLoopbackAddress(), node.port("mqtt"));
            logIn(mqtt, "u0", "p").close();
            directory.newBinds();
            directory.freeze(true);
            List<Future<RawMqtt>> clients = new ArrayList<>();
            for (String user : List.of("u1", "u2", "u3")) {
                Future<RawMqtt> client = threads.submit(() -> logIn(mqtt, user, "p"));
                assertThatThrownBy(() -> client.get(2_500, TimeUnit.MILLISECONDS))
                        .isInstanceOf(TimeoutException.class);
                clients.add(client);
            }
            directory.freeze(false);
            for (Future<RawMqtt> client : clients) {
                client.get().close();
            }
            assertThat(directory.newBinds().stream()
                            .filter(dn -> dn.startsWith("uid="))
                            .map(dn -> dn.substring(4, 6)))
                    .containsExactly("u1", "u3", "u2");
        } finally {
            threads.shutdownNow();
        }
    }

    @Test
    void kafkasClientWaitsOutAnOutageAndNoClientIsToldThatItsPasswordIsWrong() throws Exception {
        addWorkers(1);
        directory.stop();
        try (Crossdock node = directory.broker(directory.url("ldaps")).start()) {
            Door.Login login = new Door.Login(node::port, "u0", "p");
            for (Door door : EnumSet.complementOf(EnumSet.of(Door.KAFKA))) {
                assertRefused(
                        "(?is).*(unavailable|try again later|system error|SaslSystem).*",
                        () -> door.send(login, "mine"));
            }
            FutureTask<Void> sending = new FutureTask<>(() -> {
                Door.KAFKA.send(login, "mine");
                return null;
            });
            new Thread(sending).start();
            assertThatThrownBy(() -> sending.get(3, TimeUnit.SECONDS)).isInstanceOf(TimeoutException.class);
            directory.start();
            sending.get();
        }
    }

    @Test
    void aDirectorysUserAndATokensHaveTheirRolesOnEveryNodeAndLoseThemOnEveryNode() throws Exception {
        addWorkers(2);
        try (LoopbackIssuer issuer = new LoopbackIssuer(null)) {
            issuer.published = List.of("first", "second");
            Map<String, String> settings = directory.settings(directory.url("ldap"));
            broker.setVariable("CROSSDOCK_LDAP_BIND_PASSWORD", settings.remove("ldap.bindPassword"));
            settings.putAll(Map.of(
                    "oidc.issuer", issuer.url,
                    "oidc.audience", "broker",
                    "oidc.refreshInterval", "1s",
                    "jwt.rolesClaim", "groups",
                    "jwt.groupRoles", "staff -> admin; crew -> worker",
                    "cluster.lease", "10s"));
            try (NodeProcesses nodes = new NodeProcesses(
                    broker, settings.entrySet().stream().map(Object::toString).toArray(String[]::new))) {
                for (int node = 0; node < 3; node++) {
                    nodes.start(node);
                }
                Program.awaitUntil(() -> nodes.isReady(0) && nodes.isReady(1) && nodes.isReady(2));
                String admin = issuer.token("first");
                put(nodes, admin, "roles/worker", "{'send': ['topic://work/${user}'], 'receive': ['topic://work/#']}");
                String crew = sign(
                        "second", issuer.claims(3_600_000).put("sub", "eve").put("groups", "crew"));
                List<InetSocketAddress> mqtt = IntStream.range(0, 3)
                        .mapToObj(node -> new InetSocketAddress(nodes.host(node), 1883))
                        .toList();

                // A stored session's subscription is held to the roles of its owner, whom no node has stored.
                new RawMqtt(mqtt.get(0), "kept", true, "u0", "p")
                        .subscribe("work/#", 1)
                        .close();
                List<RawMqtt> byPassword = new ArrayList<>();
                List<RawMqtt> byToken = new ArrayList<>();
                for (InetSocketAddress node : mqtt) {
                    byPassword.add(send(logIn(node, "u1", "p"), "work/u1"));
                    byToken.add(send(logIn(node, "any", crew), "work/eve"));
                    assertRefused(".*0x87.*", () -> send(logIn(node, "u1", "p"), "work/eve"));
                }
                try (RawMqtt kept = new RawMqtt(mqtt.get(2), "kept", true, "u0", "p")) {
                    for (int i = 0; i < 6; i++) {
                        assertThat(kept.receive()).isEqualTo(BODY);
                    }
                }

                directory.stop();
                assertRefused(".*" + SERVER_UNAVAILABLE + ".*", () -> logIn(mqtt.get(1), "u0", "p"));
                put(nodes, admin, "users/u1", "{}");
                byPassword.forEach(client -> assertRefused("(?s).*broker's own.*", client::receive));
                issuer.published = List.of("first");
                byToken.forEach(client -> assertRefused("(?s).*the issuer's keys.*", client::receive));
            }
        }
    }

    private static RawMqtt send(RawMqtt client, String topic) throws IOException {
        client.publish(topic, 1, false, BODY);
        client.awaitAcknowledgement();
        return client;
    }

    private static void put(NodeProcesses nodes, String token, String path, String json) throws Exception {
        HttpResponse<String> answer = Nodes.HTTP.send(
                HttpRequest.newBuilder(URI.create("http://" + nodes.host(0) + ":8080/v1/" + path))
                        .header("Authorization", "Bearer " + token)
                        .PUT(HttpRequest.BodyPublishers.ofString(json.replace('\'', '"')))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(201);
    }
}
