package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import org.junit.jupiter.api.Tag;

/** All that holds for bridges to RabbitMQ over AMQP 1.0, over 0-9-1. */
@Tag("load")
class RabbitMq091BridgesTest extends RabbitMqBridgesTest {
    @Override
    JsonObject reach(String address, boolean stream) {
        return JsonObject.of(
                "url", "amqp091://" + peer.address("amqp091"), "remote", (stream ? "stream://" : "queue://") + address);
    }

    @Override
    JsonObject toExchange(JsonObject fields, String exchange, String key) {
        return fields.put("remote", "exchange://" + exchange).put("options", JsonObject.of("routingKey", key));
    }

    /** This protocol says whether a message has been delivered before, so a twin is not taken for a repeat. */
    @Override
    void assertTwinsAreCounted() {
        assertThat(awaitStatus("in", "messages", 4).getMap()).doesNotContainKey("repeats");
    }
}
