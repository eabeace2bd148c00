package io.crossdock.system.crossing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.fixtures.Brokers;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSRuntimeException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(
        named = "crossdock.nodes",
        matches = "3",
        disabledReason = "It runs with the crossing tests on three nodes")
class ArtemisFailoverTest {
    @Test
    void aClientThatWasGivenOneNodeGoesOnAtAnother(@TempDir Path data) {
        Map<String, String> settings = Map.of("data", data.toString(), "freePorts", "true", "storage.reserve", "0");
        try (Brokers brokers = Brokers.start(Settings.parse(settings, Broker.settings()));
                var factory = new ActiveMQConnectionFactory("tcp://127.0.0.1:" + brokers.port("openwire", 0)
                        + "?ha=true&failoverAttempts=-1&retryInterval=100");
                JMSContext jms = factory.createContext()) {
            jms.setClientID("traveller");
            List<JMSConsumer> consumers = List.of(
                    jms.createConsumer(jms.createTopic("news")),
                    jms.createDurableConsumer(jms.createTopic("news"), "kept"),
                    jms.createConsumer(jms.createQueue("work")));
            jms.createProducer().send(jms.createQueue("work"), "before");

            brokers.stop(0);

            await().atMost(Stage.PATIENCE)
                    .pollInSameThread()
                    .ignoreException(JMSRuntimeException.class)
                    .until(() -> {
                        jms.createProducer().send(jms.createTopic("news"), "after");
                        return true;
                    });
            assertThat(consumers.stream().map(consumer -> consumer.receiveBody(String.class, Party.PATIENCE_MILLIS)))
                    .containsExactly("after", "after", "before");
        }
    }
}
