package io.crossdock.system;

import static io.crossdock.system.LoadCases.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The packaged broker in small heaps under {@link LoadCases}: one node, or three with {@code -Dload.nodes=3}. */
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class LoadTest {
    private static final int NODES = Integer.getInteger("load.nodes", 1);

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private SmallHeap start(int heapMib, String... settings) throws IOException, InterruptedException {
        return new SmallHeap(broker, NODES, heapMib, settings);
    }

    @Test
    void aLargeMessageReachesEverySubscriberWholeAndHoldersAreShown() throws Exception {
        try (SmallHeap nodes = start(512)) {
            LoadCases.run(nodes, "fan-out", load -> load.fanOut(Carrier.MQTT, 300, 4 * MIB));
            LoadCases.run(nodes, "holders", load -> load.whoHoldsMemoryIsShown(broker));
        }
    }

    @Test
    @Tag("load")
    void readersInHalfAGibibyte() throws Exception {
        try (SmallHeap nodes = start(512)) {
            LoadCases.run(nodes, "stalled subscribers", load -> load.stalledSubscribers(200, 4));
            LoadCases.run(nodes, "log readers", load -> load.logReaders(broker, 60, 1));
            LoadCases.run(nodes, "inflated record", load -> load.readersOfAnInflatedRecordAreServedInTurn(60 * MIB));
        }
    }

    @Test
    @Tag("load")
    void sendersInAQuarter() throws Exception {
        try (SmallHeap nodes = start(256)) {
            LoadCases.run(nodes, "huge message", LoadCases::aMessageThatCouldNeverFitIsRefused);
            LoadCases.run(nodes, "publishers", load -> load.publishersAreSlowed(100, 10, 60));
        }
    }

    @Test
    @Tag("load")
    void everyProtocolInAnEighth() throws Exception {
        try (SmallHeap nodes = start(128, "limits.stallTimeout=" + (NODES == 1 ? "3s" : "5s"))) {
            for (Carrier carrier : Carrier.values()) {
                LoadCases.run(nodes, "fan-out by " + carrier, load -> load.fanOut(carrier, 40, 4 * MIB - 4_096));
            }
            LoadCases.run(nodes, "largest messages", LoadCases::theLargestMessagesAreStoredInTurn);
            LoadCases.run(
                    nodes,
                    "unsettled",
                    load -> load.deliveriesPauseForAConsumerThatNeverSettles(
                            Integer.getInteger("load.backlog", 50_000)));
            LoadCases.run(nodes, "half messages", LoadCases::sendersThatStopHalfwayGiveWay);
        }
    }

    @Test
    @Tag("load")
    void definitionsAreRefusedAndTheBrokerRestartsInTheSameHeap() throws Exception {
        try (SmallHeap nodes = start(128)) {
            long idleBytes = nodes.memory().get("definitions");
            LoadCases.run(nodes, "clients that come and go", load -> load.fanOut(Carrier.AMQP_0_9_1, 5, 100));
            Program.awaitUntil(() -> nodes.memory().get("definitions") - idleBytes < NODES * 20_000L);

            LoadCases.run(
                    nodes,
                    "definitions",
                    load -> assertThat(load.definitionsAreRefusedByName()).isGreaterThan(2_000));
            nodes.killAndRestart();
            LoadCases.run(nodes, "a session after the restart", load -> {
                RawMqtt device = load.crowd().keep(new RawMqtt(nodes.next(Carrier.MQTT), "device-0-0", true));
                nodes.rest("POST", "topics/devices/0/0/a", "kept");
                assertThat(device.receive()).asString().isEqualTo("kept");
            });
        }
    }

    @Test
    @Tag("load")
    void aStormOfLoginsOverTlsGetsIn() throws Exception {
        Certificates.create(broker.folder());
        broker.setVariable("CROSSDOCK_ADMIN_PASSWORD", "secret");
        try (SmallHeap nodes = start(512, "tls.certificate=server.pem", "tls.key=server.key")) {
            String script = Path.of("src/test/resources/clients/tls_storm.py")
                    .toAbsolutePath()
                    .toString();
            assertThat(broker.outside(
                                    Program.PYTHON,
                                    script,
                                    "2000",
                                    "secret",
                                    nodes.host(0),
                                    nodes.host(1),
                                    nodes.host(2))
                            .result())
                    .as(nodes::log)
                    .isEqualTo("2000 got in\n");
            nodes.assertAlive();
        }
    }
}
