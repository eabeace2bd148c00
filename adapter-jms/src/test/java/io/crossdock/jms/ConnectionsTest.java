package io.crossdock.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQSession;
import org.junit.jupiter.api.Test;

class ConnectionsTest extends JmsFixture {
    @Test
    void aClientIdIsHeldUntilItsConnectionCloses() throws Exception {
        Connection first = connect("jms.clientID=app");
        assertThatThrownBy(() -> connect("jms.clientID=app")).isInstanceOf(InvalidClientIDException.class);

        first.close();

        assertThat(connect("jms.clientID=app").getClientID()).isEqualTo("app");
    }

    @Test
    void loginsAndPermissionsAreSecurityExceptions() throws Exception {
        restart(Map.of("admin.password", "secret", "security.deny", "send queue://audit"));
        assertThatThrownBy(() -> connect("jms.userName=admin&jms.password=wrong"))
                .isInstanceOf(JMSSecurityException.class);

        Session session = session("jms.userName=admin&jms.password=secret", 1);

        assertThatThrownBy(() -> session.createProducer(queue("audit"))).isInstanceOf(JMSSecurityException.class);
    }

    @Test
    void aResourceAdapterCanReuseTheSocket() throws Exception {
        ActiveMQConnection connection = connect("");
        send(connection.createSession(false, 1), queue("q"), "before");

        connection.doCleanup(true);
        connection.setClientID("second");
        connection.start();

        assertThat(texts(connection.createSession(false, 1).createConsumer(queue("q")), 1))
                .containsExactly("before");
    }

    @Test
    void anUnusedConnectionOutlastsTheLoginTimeoutOnKeepAlives() throws Exception {
        restart(Map.of("limits.loginTimeout", "1s", "openwire.maxInactivity", "900ms"));
        ActiveMQConnection idle = (ActiveMQConnection) new ActiveMQConnectionFactory(url("")).createConnection();
        opened.push(idle);

        org.awaitility.Awaitility.await().during(Duration.ofSeconds(2)).until(() -> !idle.isTransportFailed());

        send(idle.createSession(false, 1), queue("q"), "alive");
    }

    @Test
    void whatWeLackIsRefusedByName() throws Exception {
        ActiveMQSession session = (ActiveMQSession) session();
        MessageProducer producer = session.createProducer(queue("q"));
        Message cron = session.createMessage();
        cron.setStringProperty("AMQ_SCHEDULED_CRON", "0 0 31 2 *");
        Message repeat = session.createTextMessage("x".repeat(100_000));
        repeat.setIntProperty("AMQ_SCHEDULED_REPEAT", 3);
        Message blob = session.createBlobMessage(URI.create("file:/blob").toURL());

        assertThatThrownBy(() -> producer.send(cron))
                .isInstanceOf(JMSException.class)
                .hasMessageContaining("minute, hour");
        assertThatThrownBy(() -> producer.send(repeat)).hasMessageContaining("repeating schedule");
        assertThatThrownBy(() -> producer.send(blob)).hasMessageContaining("blob");
        assertThatThrownBy(() -> session.createConsumer(topic("ActiveMQ.Advisory.SlowConsumer.Queue.a")))
                .hasMessageContaining("ActiveMQ.Advisory.SlowConsumer.Queue.a");
        assertThatThrownBy(() -> session.createConsumer(queue("q"), "REGEX('a', b)"))
                .isInstanceOf(InvalidSelectorException.class);
        assertThatThrownBy(() -> session.createProducer(topic("a.*"))).isInstanceOf(InvalidDestinationException.class);
        assertThat(queues()).isEmpty();
    }
}
