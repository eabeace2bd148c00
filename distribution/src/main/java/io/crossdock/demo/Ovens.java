package io.crossdock.demo;

import io.netty.handler.codec.mqtt.MqttQoS;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.vertx.mqtt.MqttClient;
import io.vertx.mqtt.MqttClientOptions;

/** Ovens report their temperature over MQTT, and a wall display listens. Only the present matters, so this is a topic. */
final class Ovens {
    private static final long REPORT_MILLIS = 500;

    private Ovens() {}

    static void run(String host, int port) throws InterruptedException {
        Vertx vertx = Vertx.vertx();
        try {
            MqttClient display = connect(vertx, host, port, "wall-display");
            display.subscribe("bakery/+/oven/+", 0).await();
            MqttClient harbour = connect(vertx, host, port, "ovens-harbour");
            MqttClient market = connect(vertx, host, port, "ovens-market");
            for (long tick = 0; !Thread.interrupted(); tick++) {
                report(harbour, "bakery/harbour/oven/1", tick, true);
                report(market, "bakery/market/oven/1", tick + 40, true);
                if (tick % 4 == 0) {
                    report(harbour, Bakery.MISTYPED_TOPIC, tick + 20, false);
                }
                Thread.sleep(REPORT_MILLIS);
            }
        } finally {
            vertx.close();
        }
    }

    private static MqttClient connect(Vertx vertx, String host, int port, String id) {
        MqttClient client = MqttClient.create(vertx, new MqttClientOptions().setClientId(id));
        client.connect(port, host).await();
        return client;
    }

    /** A display that connects later gets a retained reading at once. */
    private static void report(MqttClient oven, String topic, long tick, boolean retain) {
        JsonObject reading = JsonObject.of("celsius", Math.round(220 + 20 * Math.cos(tick / 12.0)));
        if (oven.isConnected()) {
            oven.publish(topic, reading.toBuffer(), MqttQoS.AT_LEAST_ONCE, false, retain);
        }
    }
}
