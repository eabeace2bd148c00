package io.crossdock.compat.activemq;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.jms.Connection;
import javax.jms.MapMessage;
import javax.jms.MessageConsumer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;

/** The old client as the JMS provider of two bridges, which lead out of the broker and back into it. */
class JavaxBridgeTest {
    @Test
    void aMapMessageCrossesOutAndInThroughAJavaxProvider() throws Exception {
        Path folder = Files.createDirectories(PackagedBroker.PLUGINS.resolve("old"));
        for (Class<?> type : List.of(
                ActiveMQConnectionFactory.class,
                Connection.class,
                org.fusesource.hawtbuf.Buffer.class,
                Logger.class,
                Class.forName("javax.management.j2ee.statistics.Stats"))) {
            Path jar = Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
            Files.copy(
                    jar,
                    folder.resolve(type.getSimpleName() + ".jar"),
                    java.nio.file.StandardCopyOption.REPLACE_EXISTING);
        }
        bridge("out", "queue://bridged.from", "jndi://dynamicQueues/bridged.via");
        bridge("in", "queue://bridged.to", "queue://bridged.via");

        Connection connection = new ActiveMQConnectionFactory(PackagedBroker.url()).createConnection();
        try {
            connection.start();
            Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
            MessageConsumer consumer = session.createConsumer(session.createQueue("bridged.to"));
            MapMessage sent = session.createMapMessage();
            sent.setLong("crates", 7);
            sent.setShortProperty("dock", (short) 3);
            sent.setStringProperty("JMSXGroupID", "k");
            session.createProducer(session.createQueue("bridged.from")).send(sent);

            MapMessage got = (MapMessage) consumer.receive(60_000);

            assertThat(List.of(
                            got.getObject("crates"),
                            got.getObjectProperty("dock"),
                            got.getStringProperty("JMSXGroupID")))
                    .containsExactly(7L, (short) 3, "k");
        } finally {
            connection.close();
        }
    }

    private static void bridge(String direction, String local, String remote) throws Exception {
        String json = """
                {"url": "jms://old", "direction": "%s", "local": "%s", "remote": "%s", "options": {
                  "java.naming.factory.initial": "org.apache.activemq.jndi.ActiveMQInitialContextFactory",
                  "java.naming.provider.url": "%s"}}""".formatted(direction, local, remote, PackagedBroker.url());
        HttpRequest put = HttpRequest.newBuilder(PackagedBroker.rest("/v1/bridges/" + direction))
                .PUT(HttpRequest.BodyPublishers.ofString(json))
                .build();
        assertThat(HttpClient.newHttpClient()
                        .send(put, HttpResponse.BodyHandlers.ofString())
                        .statusCode())
                .isEqualTo(201);
    }
}
