package io.crossdock.system;

import com.rabbitmq.client.Channel;
import io.crossdock.system.Door.Login;
import io.vertx.core.json.JsonObject;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/**
 * The rights that each act needs on each route. An act gets a name that an administrator has given to a queue, a log and an exchange.
 * The log NAME.s is a stream.
 */
final class Needs {
    /** Every pair of action and kind of object that means something. Each is also the name of a role that grants it everywhere. */
    static final List<String> RIGHTS = List.of(
            "send-topic",
            "receive-topic",
            "send-queue",
            "receive-queue",
            "manage-queue",
            "send-log",
            "receive-log",
            "manage-log",
            "send-exchange",
            "receive-exchange",
            "manage-exchange",
            "receive-group",
            "send-transaction");

    interface Act {
        void run(Login login, String name) throws Exception;
    }

    /** The administrator runs {@code before}. The act leaves {@code event} in the audit log, unless that is empty. */
    record Row(Door door, String what, List<String> rights, String event, Act before, Act act) {}

    private interface With<C> {
        void run(C client, String name) throws Exception;
    }

    private static final Act NOTHING = (login, name) -> {};
    private static final Act KAFKA_GROUP =
            kafka((admin, name) -> admin.alterConsumerGroupOffsets(name, Map.of(first(name), new OffsetAndMetadata(0)))
                    .all());
    private static final Act SHARED_GROUP = rest("PUT /v1/logs/NAME/groups/g", "");

    /** What the actions of {@link Door} need, alike on every door that has them. */
    private static final Map<String, String> COMMON = Map.ofEntries(
            Map.entry("send to a topic", "send-topic"),
            Map.entry("send to a queue", "send-queue"),
            Map.entry("send to a log", "send-log"),
            Map.entry("send to an exchange", "send-exchange"),
            Map.entry("subscribe", "receive-topic"),
            Map.entry("subscribe durably", "receive-topic"),
            Map.entry("share a subscription", "receive-topic"),
            Map.entry("bind", "receive-exchange"),
            Map.entry("consume", "receive-queue"),
            Map.entry("browse", "receive-queue"),
            Map.entry("read a log", "receive-log"),
            Map.entry("create a queue", "manage-queue"),
            Map.entry("take a name exclusively", "manage-queue"),
            Map.entry("purge", "manage-queue"),
            Map.entry("create a log", "manage-log"),
            Map.entry("use a group", "receive-group"),
            Map.entry("use a transactional id", "send-transaction"),
            Map.entry("subscribe a queue", "manage-queue receive-topic"),
            Map.entry("dead-letter", "manage-queue receive-queue send-queue"));

    private final List<Row> rows = new ArrayList<>();

    private Needs() {}

    static List<Row> all(Login any) throws Exception {
        Needs needs = new Needs();
        for (Door door : Door.values()) {
            new TreeSet<>(door.actions(any).keySet())
                    .stream()
                            .filter(COMMON::containsKey)
                            .forEach(what -> needs.add(
                                    door,
                                    what,
                                    COMMON.get(what),
                                    (login, name) ->
                                            door.actions(login).get(what).run(name)));
        }
        needs.overMqtt();
        needs.overJms();
        needs.overRabbit();
        needs.overKafka();
        needs.overRest();
        return needs.rows;
    }

    private void overMqtt() {
        Door door = Door.MQTT;
        add(
                door,
                "send to an exchange",
                "send-exchange",
                (login, name) -> Door.mqtt(login, client -> client.publish("$exchange/" + name, login.body, 1, false)));
        add(
                door,
                "send on a home topic",
                "send-topic send-log",
                (login, name) -> Door.mqtt(login, client -> client.publish(name, login.body, 1, false)));
        add(
                door,
                "join a log's group",
                "receive-log",
                "",
                SHARED_GROUP,
                (login, name) -> Door.mqtt(login, client -> Door.subscribe(client, "$log/" + name + ";group=g")));
    }

    private void overJms() {
        for (Door door : List.of(Door.AMQP_1_0, Door.OPENWIRE, Door.ARTEMIS)) {
            add(
                    door,
                    "send to a log",
                    "send-log",
                    jms(
                            door,
                            (session, name) -> session.createProducer(session.createTopic("$log/" + name))
                                    .send(session.createMessage())));
            add(
                    door,
                    "send on a home topic",
                    "send-topic send-log",
                    jms(
                            door,
                            (session, name) -> session.createProducer(session.createTopic(name))
                                    .send(session.createMessage())));
            add(
                    door,
                    "browse",
                    "receive-queue",
                    jms(
                            door,
                            (session, name) -> session.createBrowser(session.createQueue(name))
                                    .getEnumeration()
                                    .hasMoreElements()));
            add(
                    door,
                    "join a log's group",
                    "receive-log",
                    "",
                    SHARED_GROUP,
                    jms(
                            door,
                            (session, name) ->
                                    session.createConsumer(session.createTopic("$log/" + name + ";group=g"))));
        }
        add(
                Door.AMQP_1_0,
                "send to an exchange",
                "send-exchange",
                jms(
                        Door.AMQP_1_0,
                        (session, name) -> session.createProducer(session.createQueue("/exchanges/" + name))));
        add(Door.OPENWIRE, "delete a queue", "manage-queue", "queue-deleted", NOTHING, (login, name) -> {
            try (var connection = Door.OPENWIRE.factory(login).createConnection(login.user, login.password)) {
                ((ActiveMQConnection) connection).destroyDestination(new ActiveMQQueue(name));
            }
        });
    }

    private void overRabbit() {
        Door door = Door.AMQP_0_9_1;
        add(
                door,
                "send on a home topic",
                "send-topic send-log",
                rabbit((channel, name) -> channel.basicPublish("amq.topic", name, null, new byte[1])));
        add(
                door,
                "send to a stream",
                "send-log",
                rabbit((channel, name) -> channel.basicPublish("", name + ".s", null, new byte[1])));
        add(door, "read a stream", "receive-log", rabbit((channel, name) -> {
            channel.basicQos(1);
            channel.basicConsume(name + ".s", (tag, delivery) -> {}, tag -> {});
        }));
        add(
                door,
                "create a stream",
                "manage-log",
                "log-defined",
                NOTHING,
                rabbit((channel, name) ->
                        channel.queueDeclare(name + ".new", true, false, false, Map.of("x-queue-type", "stream"))));
        add(
                door,
                "delete a stream",
                "manage-log",
                "log-deleted",
                NOTHING,
                rabbit((channel, name) -> channel.queueDelete(name + ".s")));
        add(door, "delete a queue", "manage-queue", "queue-deleted", NOTHING, rabbit(Channel::queueDelete));
        add(
                door,
                "create an exchange",
                "manage-exchange",
                "exchange-defined",
                NOTHING,
                rabbit((channel, name) -> channel.exchangeDeclare(name + ".new", "direct")));
        add(
                door,
                "delete an exchange",
                "manage-exchange",
                "exchange-deleted",
                NOTHING,
                rabbit(Channel::exchangeDelete));
        add(
                door,
                "bind a lasting queue",
                "manage-queue receive-exchange",
                "bound",
                NOTHING,
                rabbit((channel, name) -> channel.queueBind(name, name, "")));
        add(
                door,
                "unbind",
                "manage-queue receive-exchange",
                "unbound",
                NOTHING,
                rabbit((channel, name) -> channel.queueUnbind(name, name, "")));
        add(
                door,
                "bind an exchange",
                "manage-exchange receive-exchange",
                "bound",
                NOTHING,
                rabbit((channel, name) -> channel.exchangeBind(name, "amq.fanout", "")));
        add(
                door,
                "name an alternate exchange",
                "manage-exchange receive-exchange send-exchange",
                rabbit((channel, name) -> channel.exchangeDeclare(
                        name + ".new", "direct", false, false, Map.of("alternate-exchange", name))));
        add(
                door,
                "dead-letter",
                "manage-queue receive-queue send-exchange",
                rabbit((channel, name) -> channel.queueDeclare(
                        name + ".new", true, false, false, Map.of("x-dead-letter-exchange", name))));
    }

    private void overKafka() {
        Door door = Door.KAFKA;
        add(
                door,
                "delete a log",
                "manage-log",
                "log-deleted",
                NOTHING,
                kafka((admin, name) -> admin.deleteTopics(List.of(name)).all()));
        add(
                door,
                "delete records",
                "manage-log",
                "records-deleted",
                NOTHING,
                kafka((admin, name) -> admin.deleteRecords(Map.of(first(name), RecordsToDelete.beforeOffset(0)))
                        .all()));
        add(
                door,
                "add partitions",
                "manage-log",
                "log-defined",
                NOTHING,
                kafka((admin, name) -> admin.createPartitions(Map.of(name, NewPartitions.increaseTo(2)))
                        .all()));
        add(
                door,
                "shorten retention",
                "manage-log",
                "log-defined",
                NOTHING,
                kafka((admin, name) -> admin.incrementalAlterConfigs(Map.of(
                                new ConfigResource(ConfigResource.Type.TOPIC, name),
                                List.of(new AlterConfigOp(
                                        new ConfigEntry("retention.ms", "60000"), AlterConfigOp.OpType.SET))))
                        .all()));
        add(door, "rewind a group", "receive-group receive-log", KAFKA_GROUP);
        add(
                door,
                "delete a group's offsets",
                "receive-group receive-log",
                "offsets-deleted",
                KAFKA_GROUP,
                kafka((admin, name) -> admin.deleteConsumerGroupOffsets(name, Set.of(first(name)))
                        .all()));
        add(
                door,
                "delete a group",
                "receive-group",
                "group-deleted",
                KAFKA_GROUP,
                kafka((admin, name) -> admin.deleteConsumerGroups(List.of(name)).all()));
    }

    private void overRest() {
        Door door = Door.REST;
        String group = "receive-group receive-log";
        Picked picked = new Picked();
        add(door, "send on a home topic", "send-topic send-log", rest("POST /v1/topics/NAME", "x"));
        add(door, "purge", "manage-queue", "queue-purged", NOTHING, rest("DELETE /v1/queues/NAME/messages", ""));
        add(door, "delete a queue", "manage-queue", "queue-deleted", NOTHING, rest("DELETE /v1/queues/NAME", ""));
        add(door, "pause", "manage-queue", "queue-configured", NOTHING, rest("POST /v1/queues/NAME/pause", ""));
        add(door, "redrive", "manage-queue", "queue-redriven", NOTHING, rest("POST /v1/queues/NAME/redrive", ""));
        add(door, "delete messages", "manage-queue", "messages-deleted", picked.before(), picked.act("delete", ""));
        add(
                door,
                "move messages",
                "manage-queue receive-queue send-queue",
                "messages-moved",
                picked.before(),
                picked.act("move", ", 'to': 'NAME.to'"));
        add(
                door,
                "divert dead letters",
                "manage-queue receive-queue send-queue",
                "queue-configured",
                NOTHING,
                rest("PATCH /v1/queues/NAME", "{'deadLetterQueue': 'NAME.to'}"));
        add(door, "create a log", "manage-log", "log-defined", NOTHING, rest("PUT /v1/logs/NAME.new", ""));
        add(door, "subscribe a log", "manage-log receive-topic", rest("PUT /v1/logs/NAME", "{'topics': ['NAME/#']}"));
        add(
                door,
                "open a log to its home topic",
                "manage-log receive-log send-log",
                rest("PUT /v1/logs/NAME", "{'homeTopic': 'both'}"));
        add(door, "delete a log", "manage-log", "log-deleted", NOTHING, rest("DELETE /v1/logs/NAME", ""));
        add(door, "create a group", "receive-log", SHARED_GROUP);
        add(
                door,
                "join a log's group",
                "receive-log",
                "",
                SHARED_GROUP,
                rest("POST /v1/logs/NAME/groups/g/receive", ""));
        add(
                door,
                "rewind a Kafka group",
                group,
                "group-rewound",
                KAFKA_GROUP,
                rest("POST /v1/logs/NAME/groups/NAME/rewind?from=earliest", ""));
        add(
                door,
                "delete a Kafka group",
                group,
                "group-deleted",
                KAFKA_GROUP,
                rest("DELETE /v1/logs/NAME/groups/NAME", ""));
        add(
                door,
                "rewind another's group",
                group,
                "group-rewound",
                SHARED_GROUP,
                rest("POST /v1/logs/NAME/groups/g/rewind?from=earliest", ""));
        add(
                door,
                "delete another's group",
                group,
                "group-deleted",
                SHARED_GROUP,
                rest("DELETE /v1/logs/NAME/groups/g", ""));
        add(
                door,
                "purge its queue",
                group,
                "queue-purged",
                SHARED_GROUP,
                rest("DELETE /v1/queues/%24log%2FNAME%2Fg/messages", ""));
        add(
                door,
                "delete its queue",
                group,
                "queue-deleted",
                SHARED_GROUP,
                rest("DELETE /v1/queues/%24log%2FNAME%2Fg", ""));
    }

    /** A message that the administrator has sent and browsed. */
    private static final class Picked {
        private String id;

        Act before() {
            return (admin, name) -> {
                rest("PUT /v1/queues/NAME.to", "").run(admin, name);
                Door.REST.send(admin, name);
                id = new JsonObject(admin.rest("GET", "/v1/queues/" + name + "/messages", ""))
                        .getJsonArray("messages")
                        .getJsonObject(0)
                        .getString("id");
            };
        }

        Act act(String verb, String fields) {
            return (login, name) -> rest(
                            "POST /v1/queues/NAME/messages/" + verb, "{'ids': ['" + id + "']" + fields + "}")
                    .run(login, name);
        }
    }

    private void add(Door door, String what, String rights, Act act) {
        add(door, what, rights, "", NOTHING, act);
    }

    private void add(Door door, String what, String rights, String event, Act before, Act act) {
        rows.add(new Row(door, what, List.of(rights.split(" ", -1)), event, before, act));
    }

    private static TopicPartition first(String log) {
        return new TopicPartition(log, 0);
    }

    private static Act rest(String request, String body) {
        String[] parts = request.split(" ", 2);
        return (login, name) -> login.rest(
                parts[0],
                parts[1].replace("NAME", name),
                body.replace("NAME", name).replace('\'', '"'));
    }

    private static Act rabbit(With<Channel> use) {
        return (login, name) -> Door.rabbit(login, channel -> use.run(channel, name));
    }

    private static Act jms(Door door, With<Session> use) {
        return (login, name) -> Door.jms(door.factory(login), login, session -> use.run(session, name));
    }

    private static Act kafka(BiFunction<Admin, String, KafkaFuture<?>> request) {
        return (login, name) -> {
            try (Admin admin = Admin.create(login.kafka())) {
                request.apply(admin, name).get();
            }
        };
    }
}
