package io.crossdock.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.embed.Crossdock;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CrossdockExtensionTest {
    @RegisterExtension
    static final CrossdockExtension CROSSDOCK =
            new CrossdockExtension(Crossdock.builder().queue("work", "jobs/#"));

    @Test
    void aRestartKeepsTheDataAndThePorts(Crossdock broker) {
        String before = broker.kafkaBootstrapServers() + broker.httpUrl();
        broker.publish("topic://jobs/1", "hello");
        broker.restart();
        assertThat(broker.messages("work")).isEqualTo(1);
        assertThat(broker.kafkaBootstrapServers() + broker.httpUrl()).isEqualTo(before);
    }

    @Test
    void aMistakeIsRefusedBeforeTheStart() {
        assertThatThrownBy(() -> Crossdock.builder().set("htp.port", 1))
                .hasMessageContaining("the nearest is http.port");
        assertThatThrownBy(() -> Crossdock.builder().declare("queue", "a", Map.of()))
                .hasMessageContaining("the nearest is queues");
    }
}
