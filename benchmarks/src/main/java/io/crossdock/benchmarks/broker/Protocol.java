package io.crossdock.benchmarks.broker;

/** A wire protocol, with Crossdock's default port for it. The {@code peer} script prints these names in lower case. */
public enum Protocol {
    MQTT(1883),
    MQTTS(8883),
    AMQP10(5672),
    AMQP091(5672),
    OPENWIRE(61616),
    STOMP(61613),
    KAFKA(9092);

    final int defaultPort;

    Protocol(int defaultPort) {
        this.defaultPort = defaultPort;
    }
}
