package io.crossdock.system.crossing;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The ten clients, and what each can send and be shown. The manual's table is held to this. */
public enum Protocol {
    MQTT_3("MQTT 3.1.1", "mqtt"),
    MQTT_5(
            "MQTT 5",
            "mqtt",
            Trait.PROPERTIES,
            Trait.KEY,
            Trait.CONTENT_TYPE,
            Trait.CORRELATION_ID,
            Trait.EXPIRY,
            Trait.REPLY),
    AMQP_1_0("AMQP 1.0", "amqp", Trait.values()),
    AMQP_0_9_1("AMQP 0-9-1", "amqp", allBut(Trait.ABSENT_BODY, Trait.TEXT)),
    JMS_OPENWIRE("JMS over OpenWire", "openwire", allBut(Trait.CONTENT_TYPE)),
    JMS_AMQP("JMS over AMQP", "amqp", allBut(Trait.CONTENT_TYPE)),
    JMS_ARTEMIS("JMS by Artemis's client", "openwire", allBut(Trait.CONTENT_TYPE)),
    STOMP("STOMP", "stomp", allBut(Trait.TEXT, Trait.ABSENT_BODY, Trait.TYPES)),
    KAFKA(
            "Kafka",
            "kafka",
            Trait.ABSENT_BODY,
            Trait.PROPERTIES,
            Trait.KEY,
            Trait.CONTENT_TYPE,
            Trait.CORRELATION_ID,
            Trait.REPLY),
    REST("REST", "http", Trait.values());

    /** In the order of the manual's rows. */
    enum Trait {
        TEXT,
        ABSENT_BODY,
        PROPERTIES,
        TYPES,
        KEY,
        CONTENT_TYPE,
        MESSAGE_ID,
        CORRELATION_ID,
        EXPIRY,
        PRIORITY,
        REPLY
    }

    final String title;
    public final String listener;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Set<Trait> traits;

    Protocol(String title, String listener, Trait... traits) {
        this.title = title;
        this.listener = listener;
        this.traits = Set.of(traits);
    }

    private static Trait[] allBut(Trait... lacking) {
        return Stream.of(Trait.values())
                .filter(trait -> !List.of(lacking).contains(trait))
                .toArray(Trait[]::new);
    }

    boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public Party connect(int port) {
        return Party.unchecked(() -> switch (this) {
            case MQTT_3 -> new Mqtt3Party(port);
            case MQTT_5 -> new Mqtt5Party(port);
            case AMQP_1_0 -> new AmqpParty(port);
            case AMQP_0_9_1 -> new RabbitParty(port);
            case JMS_OPENWIRE ->
                new JmsParty(new org.apache.activemq.ActiveMQConnectionFactory("tcp://127.0.0.1:" + port));
            case JMS_AMQP -> new JmsParty(new org.apache.qpid.jms.JmsConnectionFactory("amqp://127.0.0.1:" + port));
            case JMS_ARTEMIS ->
                new JmsParty(new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(
                        "tcp://127.0.0.1:" + port));
            case STOMP -> new StompParty(port);
            case KAFKA -> new KafkaParty(port);
            case REST -> new RestParty(port);
        });
    }
}
