package io.crossdock.system.crossing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Address;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.fixtures.Brokers;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A cluster's bridge fetches from the shared broker. */
@EnabledIfSystemProperty(named = "crossdock.nodes", matches = "3", disabledReason = "it needs a cluster")
class BridgeFailoverTest {
    private static final int HALF = 100;

    @RegisterExtension
    static final Stage STAGE = new Stage();

    @Test
    void aBridgeRunsOnOneNodeAndMovesWhenThatStops(@TempDir Path data) throws Exception {
        Address.Queue source = new Address.Queue(Stage.unique("failover"));
        Map<String, String> settings = Map.of("data", data.toString(), "freePorts", "true", "storage.reserve", "0");
        try (Brokers cluster = Brokers.start(Settings.parse(settings, Broker.settings()))) {
            cluster.call(session -> AdminSession.of(session)
                    .resources()
                    .define(
                            "bridges",
                            "b",
                            Map.of(
                                    "url",
                                    "amqp://127.0.0.1:" + STAGE.receiverPort("amqp"),
                                    "direction",
                                    "in",
                                    "remote",
                                    source.name(),
                                    "local",
                                    "queue://copy")));
            sendHalf(source);
            awaitCopies(cluster, HALF);
            for (int node = 0; node < Brokers.NODES; node++) {
                int port = cluster.port("http");
                await().untilAsserted(() -> assertThat(RestParty.request(port, "GET", "/v1/bridges/b", "")
                                .body())
                        .contains("running"));
            }

            assertThat(cluster.stopWhereCounted("bridges.messages")).isEqualTo(1);
            sendHalf(source);

            awaitCopies(cluster, 2 * HALF);
        }
    }

    private static void sendHalf(Address to) throws Exception {
        for (int i = 0; i < HALF; i++) {
            Parcel parcel = new Parcel("x");
            parcel.messageId = Stage.unique("m");
            STAGE.sender(Protocol.AMQP_1_0).send(to, parcel);
        }
    }

    private static void awaitCopies(Brokers cluster, long count) {
        await().atMost(Stage.PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(
                                cluster.call(session -> session.queues().describe("copy"))
                                        .ready())
                        .isEqualTo(count));
    }
}
