package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.embed.Crossdock;
import io.crossdock.system.Door.Login;
import java.util.List;
import java.util.Map;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A name means the same thing through every door. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class NamesTest {
    private Crossdock broker;
    private Login login;

    @BeforeAll
    void start() throws Exception {
        broker = Crossdock.start();
        login = new Login(broker::port, "any", "any");
        Door.rabbit(login, channel -> channel.queueDeclare("s", true, false, false, Map.of("x-queue-type", "stream")));
    }

    @AfterAll
    void stop() {
        broker.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"MQTT", "OPENWIRE", "REST"})
    void noQueueIsMadeThatWouldHideAStream(Door door) throws Exception {
        assertThatThrownBy(() -> door.send(login, "s"));
        assertThatThrownBy(() -> door.actions(login).get("consume").run("s"));
        assertThat(queues()).doesNotContain("s");
    }

    @Test
    void aStreamStaysOneThroughAnEditAndKafkaCannotDeleteIt() throws Exception {
        login.rest("PUT", "/v1/logs/s", "{\"retention\": \"30d\"}");
        assertThatThrownBy(() -> login.rest("PUT", "/v1/queues/s", "")).hasMessageContaining("is a stream");
        try (Admin admin = Admin.create(login.kafka())) {
            assertThatThrownBy(() -> admin.deleteTopics(List.of("s")).all().get())
                    .hasMessageContaining("AMQP stream");
            assertThatThrownBy(() -> admin.deleteRecords(
                                    Map.of(new TopicPartition("s", 0), RecordsToDelete.beforeOffset(0)))
                            .all()
                            .get())
                    .hasMessageContaining("PolicyViolation");
        }
        assertThat(login.rest("GET", "/v1/logs/s", "")).contains("\"stream\":true");
    }

    @Test
    void noQueueDeleteReachesAnMqttSession() throws Exception {
        var options = login.mqttOptions();
        options.setCleanSession(false);
        var device = login.mqtt("device", options);
        Door.subscribe(device, "a");
        Door.hangUp(device);

        assertThatThrownBy(() -> Door.rabbit(login, channel -> channel.queueDelete("$mqtt/device")))
                .rootCause()
                .hasMessageContaining("subscription");
        try (var connection = (ActiveMQConnection) Door.OPENWIRE.factory(login).createConnection()) {
            assertThatThrownBy(() -> connection.destroyDestination(new ActiveMQQueue("$mqtt/device")))
                    .hasMessageContaining("subscription");
        }
        assertThat(queues()).contains("$mqtt/device");
    }

    @Test
    void anMqttSubscriptionToAnExchangeIsRefused() {
        assertThatThrownBy(() -> Door.mqtt(login, client -> Door.subscribe(client, "$exchange/amq.topic/#")))
                .hasMessageContaining("subscription");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            PUT /v1/queues/queue%3A%2F%2Fpay       |                                             | without queue://
            POST /v1/queues/pay%20/messages        | x                                           | space
            POST /v1/queues/pay%20/receive         |                                             | space
            POST /v1/queues/ActiveMQ.DLQ/receive   |                                             | would hide
            PUT /v1/queues/pay                     | {'topics': ['a/#, b/#']}                    | list
            PUT /v1/logs/pay                       | {'topics': [{'filter': 'a.#'}]}             | wildcard
            PUT /v1/queues/pay                     | {'deadLetterQueue': 'queue://failed'}       | deadLetterQueue
            PUT /v1/queue-defaults/queue%3A%2F%2F* | {'maxDeliveries': 1}                        | without queue://
            GET /v1/retained?filter=a/%23,%20b     |                                             | list
            PUT /v1/roles/r                        | {'send': ['topic://a/#, topic://b/#']}      | list
            PUT /v1/schemas/pay                    | {'address': 'queue://pay ', 'schema': {}}   | space
            PUT /v1/webhooks/pay                   | {'queue': 'queue://pay', 'url': 'http://127.0.0.1:1', 'paused': true} | without queue://
            POST /v1/definitions                   | {'queues': {'pay ': {}}}                    | space
            """)
    void aSlipIsRefusedWithItsCause(String request, String body, String cause) throws Exception {
        String[] parts = request.split(" ", 2);
        assertThatThrownBy(() -> login.rest(parts[0], parts[1], body == null ? "" : body.replace('\'', '"')))
                .hasMessageContaining(cause);
        assertThat(queues()).noneMatch(name -> name.contains("pay"));
    }

    @Test
    void aFilterMayBeTypedWithItsScheme() throws Exception {
        login.rest("PUT", "/v1/queues/typed", "{\"topics\": [\"topic://typed/#\"]}");
        broker.publish("topic://typed/a", "x");
        assertThat(broker.messages("typed")).isEqualTo(1);
    }

    @Test
    void aQueueThatHasAnOddNameAlreadyIsExportedDrainedAndDeleted() throws Exception {
        Door.rabbit(login, channel -> channel.queueDeclare("queue://old ", true, false, false, null));
        String path = "/v1/queues/queue%3A%2F%2Fold%20";
        login.rest("POST", path + "/messages", "kept");
        assertThat(login.rest("POST", "/v1/definitions", login.rest("GET", "/v1/definitions", "")))
                .contains("\"refused\":[]");
        assertThat(login.rest("POST", path + "/receive?ack=auto", "")).contains("kept");
        login.rest("DELETE", path, "");
    }

    @Test
    void aStoredRoleThatLooksLikeASlipIsExportedSoThatItImports() throws Exception {
        broker.call(session -> AdminSession.of(session)
                .users()
                .defineRole(
                        new RoleSpec("old", List.of("topic://orders.*/#"), List.of(), List.of(), UserSpec.Source.API)));
        String exported = login.rest("GET", "/v1/definitions", "");
        assertThat(exported).contains("topic://\\\\orders.*/#");
        assertThat(login.rest("POST", "/v1/definitions", exported)).contains("\"refused\":[]");
    }

    private List<String> queues() {
        return broker.call(session -> session.queues().search("", "", 1_000));
    }
}
