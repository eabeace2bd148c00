package io.crossdock.compat.activemq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.InvalidClientIDException;
import javax.jms.InvalidDestinationException;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.Session;
import javax.jms.TextMessage;
import javax.jms.Topic;
import javax.naming.Context;
import javax.naming.InitialContext;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.pool.PooledConnectionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/** Applications of 2013, on the client of 2013. */
class OldApplicationTest {
    private static final long PATIENCE_MILLIS = 20_000;

    private final Deque<AutoCloseable> running = new ArrayDeque<>();

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable part : running) {
            part.close();
        }
    }

    private JmsTemplate template(String options) {
        PooledConnectionFactory pool = new PooledConnectionFactory(factory(options));
        running.push(pool::stop);
        JmsTemplate template = new JmsTemplate(pool);
        template.setReceiveTimeout(PATIENCE_MILLIS);
        return template;
    }

    private static ActiveMQConnectionFactory factory(String options) {
        return new ActiveMQConnectionFactory("failover:(" + PackagedBroker.url() + ")?" + options);
    }

    private void listen(String queue, SessionAwareMessageListener<TextMessage> listener) {
        DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
        container.setConnectionFactory(
                factory("jms.redeliveryPolicy.initialRedeliveryDelay=1&jms.redeliveryPolicy.redeliveryDelay=1"));
        container.setDestinationName(queue);
        container.setSessionTransacted(true);
        container.setConcurrentConsumers(2);
        container.setReceiveTimeout(100);
        container.setMessageListener(listener);
        container.afterPropertiesSet();
        container.start();
        running.push(container::destroy);
    }

    private Connection connect(String options) throws JMSException {
        Connection connection = factory(options).createConnection();
        running.push(connection::close);
        connection.start();
        return connection;
    }

    private static String post(String path, String body) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(PackagedBroker.rest(path))
                .header("Content-Type", "text/plain")
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        return HttpClient.newHttpClient()
                .send(request, HttpResponse.BodyHandlers.ofString())
                .body();
    }

    @Test
    void springAsksAndAnswersThroughAPool() throws Exception {
        listen(
                "quotes",
                (request, session) -> session.createProducer(request.getJMSReplyTo())
                        .send(session.createTextMessage(request.getText() + " is 42")));
        JmsTemplate template = template("");

        for (String symbol : List.of("A", "B", "C")) {
            Message reply = template.sendAndReceive("quotes", session -> session.createTextMessage(symbol));
            assertThat(((TextMessage) reply).getText()).isEqualTo(symbol + " is 42");
        }
    }

    @Test
    void aListenerThatKeepsFailingSendsItsMessageToActiveMqDlq() {
        AtomicInteger attempts = new AtomicInteger();
        listen("doomed", (message, session) -> {
            attempts.incrementAndGet();
            throw new JMSException("cannot");
        });
        JmsTemplate template = template("");

        template.convertAndSend("doomed", "poison");

        assertThat(template.receiveSelectedAndConvert("ActiveMQ.DLQ", "deadLetterQueue = 'doomed'"))
                .isEqualTo("poison");
        assertThat(attempts).hasValue(7);
    }

    @Test
    void compressedTextAndBytesCrossToRestAndTextComesBack() throws Exception {
        JmsTemplate template = template("jms.useCompression=true");
        template.convertAndSend("to-rest", "größe 😀");
        template.convertAndSend("to-rest", "bytes".getBytes(UTF_8));
        post("/v1/queues/from-rest/messages", "größe 😀");

        assertThat(post("/v1/queues/to-rest/receive?ack=auto", "")).isEqualTo("größe 😀");
        assertThat(post("/v1/queues/to-rest/receive?ack=auto", "")).isEqualTo("bytes");
        assertThat(template.receiveAndConvert("from-rest")).isEqualTo("größe 😀");
    }

    @Test
    void refusalsAreJavaxExceptions() throws Exception {
        Session session = connect("jms.clientID=only").createSession(false, Session.AUTO_ACKNOWLEDGE);

        assertThatThrownBy(() -> session.unsubscribe("none")).isInstanceOf(InvalidDestinationException.class);
        assertThatThrownBy(() -> connect("jms.clientID=only")).isInstanceOf(InvalidClientIDException.class);
    }

    @Test
    @SuppressWarnings("BanJNDI") // Looking names up is what it tests.
    void anApplicationThatKnowsOnlyJndiAndJms() throws Exception {
        Properties environment = new Properties();
        environment.put(Context.INITIAL_CONTEXT_FACTORY, "org.apache.activemq.jndi.ActiveMQInitialContextFactory");
        environment.put(Context.PROVIDER_URL, PackagedBroker.url());
        environment.put("topic.prices", "prices.eu");
        Context jndi = new InitialContext(environment);
        Topic prices = (Topic) jndi.lookup("prices");
        Connection connection = ((ConnectionFactory) jndi.lookup("ConnectionFactory")).createConnection();
        running.push(connection::close);
        connection.setClientID("ticker");
        connection.start();
        Session session = connection.createSession(false, Session.CLIENT_ACKNOWLEDGE);
        session.createDurableSubscriber(prices, "all").close();
        session.createProducer(prices).send(session.createTextMessage("seen"));
        session.createProducer(prices).send(session.createTextMessage("unseen"));

        MessageConsumer first = session.createDurableSubscriber(prices, "all");
        assertThat(first.receive(PATIENCE_MILLIS).getJMSRedelivered()).isFalse();
        first.close();

        MessageConsumer second = session.createDurableSubscriber(prices, "all");
        assertThat(second.receive(PATIENCE_MILLIS).getJMSRedelivered()).isTrue();
        assertThat(second.receive(PATIENCE_MILLIS).getJMSRedelivered()).isFalse();
    }
}
