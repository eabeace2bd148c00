package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Settings;
import io.crossdock.cluster.standby.StandbySites;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.server.Broker;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Switches from a node or a cluster to its standby, while clients of every protocol keep going. */
@Tag("load")
class SiteSwitchTest {
    private static final Pattern ID = Pattern.compile("[\\w.]+-\\d+");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private volatile boolean switched;

    @ParameterizedTest(name = "{0} nodes, killed: {1}")
    @CsvSource({"1,false", "1,true", "3,false", "3,true"})
    void everyMessageIsAccountedFor(int count, boolean killed) throws Exception {

        try (NodeProcesses primary = new NodeProcesses(
                broker, "standby.certificates=sites", "cluster.electionTimeout=1s", "cluster.lease=10s")) {
            broker.crossdock("cluster", "certificates", "sites").result();
            String standby = primary.host(count);
            String addresses = IntStream.range(0, count)
                    .mapToObj(node -> primary.host(node) + ":7805")
                    .collect(Collectors.joining(","));
            Program second = serve(standby, "standby", "--set=standby.of=" + addresses, "--set=standby.interval=200ms");
            List<Program> nodes = count == 1
                    ? List.of(serve(primary.host(0), "primary"))
                    : List.of(primary.start(0), primary.start(1), primary.start(2));
            nodes.forEach(node -> node.awaitOutput(" is ready."));

            try (Clients clients = new Clients(node -> switched ? standby : primary.host(node), count + 1)) {
                new MqttLoad(clients);
                new RestLoad(clients);
                RabbitLoad rabbit = new RabbitLoad(clients);
                List<JmsLoad> jms =
                        List.of(JmsLoad.overAmqp(clients), JmsLoad.overOpenWire(clients), JmsLoad.overArtemis(clients));
                StompLoad.start(clients);
                KafkaLoad kafka = new KafkaLoad(clients);
                clients.awaitProgress();
                Set<String> promised = acknowledged(clients.history);
                clients.awaitProgress();
                Instant now = Instant.now();
                Program.awaitUntil(() -> new JsonObject(standby("status", standby, "--json"))
                        .getInstant("asOf", Instant.EPOCH)
                        .isAfter(now));
                assertThat(primary.request(count, "GET", "/metrics", "").body())
                        .contains("crossdock_standby_lag_seconds");

                if (killed) {
                    nodes.forEach(Program::kill);
                    standby("promote", standby, "--yes", "--force");
                } else {
                    standby("promote", standby, "--yes");
                    for (int node = 0; node < count; node++) {
                        int each = node;
                        Program.awaitUntil(() -> !primary.isReady(each));
                    }
                }
                switched = true;
                second.awaitOutput(" is ready.");
                Set<String> atSwitch = acknowledged(clients.history);
                clients.awaitProgress();
                clients.stopSending();
                rabbit.readBack();
                for (JmsLoad load : jms) {
                    load.readBack();
                }
                kafka.readBack();

                // Only what the dead primary handled after the standby's last cut may be lost, or come again with its
                // settlement lost.
                Predicate<String> isOfTheLastMoment = violation -> killed
                        && violation.matches("(lost|doubled|two values): .*")
                        && ID.matcher(violation.replaceFirst("records-\\d+@", ""))
                                .results()
                                .map(MatchResult::group)
                                .allMatch(id -> !promised.contains(id)
                                        && (atSwitch.contains(id) || !violation.startsWith("lost")));
                await().atMost(Duration.ofSeconds(60))
                        .untilAsserted(
                                () -> assertThat(clients.history.violations()).allMatch(isOfTheLastMoment));
                clients.stopReceiving();
                System.out.println("switch: " + clients.history.acknowledged() + " acknowledged; "
                        + clients.history.violations().stream()
                                .collect(Collectors.groupingBy(
                                        each -> each.substring(0, each.indexOf(':')), Collectors.counting())));
            }
        }
    }

    /** The standby is killed at any moment, and a copy of its folder is promoted where it cannot reach the primary. */
    @Test
    void noCutAndNoCrashOfTheStandbyTearsATransaction() throws Exception {
        try (NodeProcesses primary = new NodeProcesses(
                broker, "standby.certificates=sites", "cluster.electionTimeout=1s", "cluster.lease=10s")) {
            broker.crossdock("cluster", "certificates", "sites").result();
            primary.startThree();
            Settings promoted = Settings.NONE
                    .with(BrokerSettings.BIND, primary.host(4))
                    .with(BrokerSettings.RESERVE, 0L)
                    .with(BrokerSettings.FREE_PORTS, true)
                    .with(
                            StandbySettings.CERTIFICATES,
                            broker.folder().resolve("sites").toString())
                    .with(StandbySettings.OF, List.of(primary.host(5) + ":7805"));
            try (Transfers transfers = new Transfers(primary)) {
                for (int round = 0; round < 3; round++) {
                    List<Integer> promised = transfers.awaitMore();
                    Instant now = Instant.now();
                    Program standby = serve(
                            primary.host(3),
                            "standby",
                            "--set=standby.of=" + primary.host(round % 3) + ":7805",
                            "--set=standby.interval=20ms");
                    Program.awaitUntil(() -> standby.err().contains("is a standby of")
                            && new JsonObject(
                                            new String(StandbySites.status(promoted, primary.host(3) + ":7805"), UTF_8))
                                    .getInstant("asOf", Instant.EPOCH)
                                    .isAfter(now));
                    transfers.awaitMore();
                    standby.kill();
                    broker.outside("cp", "-r", "standby", "copy-" + round).result();

                    try (Broker copy = Broker.launch(
                            promoted.with(
                                    BrokerSettings.DATA,
                                    broker.folder().resolve("copy-" + round).toString()),
                            Declarations.NONE)) {
                        StandbySites.promote(promoted, null, true);
                        Transfers.assertWhole(
                                queue -> copy.call(session -> session.queues().describe(queue))
                                        .messages(),
                                promised);
                    }
                }
            }
        }
    }

    private static Set<String> acknowledged(History history) {
        return history.trails.values().stream()
                .flatMap(trail -> trail.acknowledged.stream())
                .collect(Collectors.toSet());
    }

    private Program serve(String host, String data, String... more) {
        return broker.crossdock(Stream.concat(
                        Stream.of(
                                "serve",
                                "--bind=" + host,
                                "--data=" + data,
                                "--set=storage.reserve=0",
                                "--set=standby.certificates=sites"),
                        Stream.of(more))
                .toArray(String[]::new));
    }

    private String standby(String verb, String host, String... more) {
        return broker.crossdock(Stream.concat(
                                Stream.of("standby", verb, "--at=" + host + ":7805", "--certificates=sites"),
                                Stream.of(more))
                        .toArray(String[]::new))
                .result();
    }
}
