package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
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

    /** These bridges add no ids, so each of the two kills may repeat a window in each direction. */
    @Override
    void assertCrossedDespiteKills(List<String> expected) throws Exception {
        List<String> taken = new ArrayList<>(take("in-" + name, expected.size()));
        while (!taken.containsAll(expected)) {
            taken.addAll(take("in-" + name, 1));
        }
        assertThat(taken).hasSameElementsAs(expected).hasSizeLessThanOrEqualTo(expected.size() + 2 * (10 + 11));
    }

    /** This protocol says whether a message has been delivered before, so a twin is not taken for a repeat. */
    @Override
    void assertTwinsAreCounted() {
        assertThat(awaitStatus("in", "messages", 4).getMap()).doesNotContainKey("repeats");
    }
}
