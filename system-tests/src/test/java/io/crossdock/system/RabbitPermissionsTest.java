package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.ShutdownSignalException;
import io.crossdock.embed.Crossdock;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Tries every operation on every name as each imported user. What RabbitMQ 4.2 allows is kept in a file, so that the usual
 * run needs no RabbitMQ. The load run holds a real one to that file, and with {@code -Dregenerate=true} writes it anew.
 */
class RabbitPermissionsTest {
    private static final Path DEFINITIONS =
            Path.of("src/test/resources/migrate/rabbitmq-permissions.json").toAbsolutePath();
    private static final Path ALLOWED = DEFINITIONS.resolveSibling("rabbitmq-permissions.txt");
    private static final List<String> NAMES = List.of("orders", "shop.orders", "app.jobs");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private interface Operation {
        void run(Channel channel) throws Exception;
    }

    @Test
    void eachImportedUserMayDoWhatRabbitMqAllowed() throws Exception {
        try (Crossdock here =
                Crossdock.builder().set("security.passwordIterations", 4096).start()) {
            broker.crossdock("definitions", "import", DEFINITIONS.toString(), "--url", here.httpUrl())
                    .result();
            here.restart();
            assertThat(tryAll(here.port("amqp"))).containsExactlyElementsOf(Files.readAllLines(ALLOWED));
        }
    }

    @Test
    @Tag("load")
    void theFileHoldsWhatARealRabbitMqAllows() throws Exception {
        try (PeerBroker rabbit = new PeerBroker("rabbitmq", broker.folder(), "load_definitions = " + DEFINITIONS, "")) {
            List<String> allowed =
                    tryAll(Integer.parseInt(rabbit.address("amqp091").replaceFirst(".*:", "")));
            if (Boolean.getBoolean("regenerate")) {
                Files.write(ALLOWED, allowed);
            }
            assertThat(allowed).containsExactlyElementsOf(Files.readAllLines(ALLOWED));
        }
    }

    private static List<String> tryAll(int port) throws Exception {
        List<String> lines = new ArrayList<>();
        for (JsonObject user :
                NodeProcesses.objects(new JsonObject(Files.readString(DEFINITIONS)).getJsonArray("users"))) {
            for (String host : List.of("/", "shop")) {
                if (!user.getString("name").equals("boss")) {
                    lines.add(
                            user.getString("name") + " in " + host + ": " + tryAs(port, user.getString("name"), host));
                }
            }
        }
        return lines;
    }

    private static String tryAs(int port, String user, String host) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost("127.0.0.1");
        factory.setPort(port);
        factory.setAutomaticRecoveryEnabled(false);
        factory.setUsername(user);
        factory.setPassword("pw-" + user);
        factory.setVirtualHost(host);
        Connection connection;
        try {
            connection = factory.newConnection();
        } catch (IOException refused) {
            return "refused with " + replyCode(refused);
        }
        try (connection) {
            List<String> allowed = new ArrayList<>();
            for (Map.Entry<String, Operation> each : operations(user).entrySet()) {
                try {
                    Channel channel = connection.createChannel();
                    each.getValue().run(channel);
                    channel.close();
                    allowed.add(each.getKey());
                } catch (IOException | ShutdownSignalException refused) {
                    assertThat(replyCode(refused))
                            .as("%s as %s", each.getKey(), user)
                            .isEqualTo(403);
                }
            }
            return String.join(", ", allowed);
        }
    }

    private static int replyCode(Exception refused) {
        Throwable signal = refused instanceof IOException ? refused.getCause() : refused;
        assertThat(signal).as("%s", refused).isInstanceOf(ShutdownSignalException.class);
        Object reason = ((ShutdownSignalException) signal).getReason();
        return reason instanceof AMQP.Channel.Close close
                ? close.getReplyCode()
                : ((AMQP.Connection.Close) reason).getReplyCode();
    }

    private static Map<String, Operation> operations(String user) {
        Map<String, Operation> all = new LinkedHashMap<>();
        for (String name : NAMES) {
            all.put("send " + name, publish("", name));
            all.put("publish " + name, publish(name, "k"));
            all.put("get " + name, channel -> channel.basicGet(name, true));
            all.put("consume " + name, channel -> channel.basicConsume(name, true, (tag, message) -> {}, tag -> {}));
            all.put("purge " + name, channel -> channel.queuePurge(name));
            all.put("bind " + name, channel -> channel.queueBind(name, "orders", "other"));
            all.put("unbind " + name, channel -> channel.queueUnbind(name, "orders", "other"));
            all.put("chain " + name, channel -> channel.exchangeBind(name, "events", "own." + user));
            all.put("declare " + name, declare(name + ".new", Map.of()));
            all.put("dead-letter " + name, declare("app.dead", Map.of("x-dead-letter-exchange", name)));
            all.put("exchange " + name, channel -> {
                channel.exchangeDeclare(name + ".new", "direct");
                channel.exchangeDelete(name + ".new");
            });
            all.put("alternate " + name, channel -> {
                channel.exchangeDeclare("app.spill", "direct", false, false, Map.of("alternate-exchange", name));
                channel.exchangeDelete("app.spill");
            });
        }
        for (String exchange : List.of("amq.topic", "events")) {
            for (String key : List.of("own." + user, "own.boss")) {
                String what = exchange + "/" + key.replace(user, "self");
                all.put("publish " + what, publish(exchange, key));
                all.put(
                        "listen " + what,
                        channel -> channel.queueBind(channel.queueDeclare().getQueue(), exchange, key));
            }
        }
        all.put("temporary", Channel::queueDeclare);
        all.put(
                "get temporary",
                channel -> channel.basicGet(channel.queueDeclare().getQueue(), true));
        return all;
    }

    private static Operation declare(String queue, Map<String, Object> arguments) {
        return channel -> {
            channel.queueDeclare(queue, true, false, false, arguments);
            channel.queueDelete(queue);
        };
    }

    private static Operation publish(String exchange, String key) {
        return channel -> {
            channel.confirmSelect();
            channel.basicPublish(exchange, key, null, new byte[1]);
            channel.waitForConfirms(Program.PATIENCE.toMillis());
        };
    }
}
