package io.crossdock.jms;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.TextMessage;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

class SpringTest extends JmsFixture {
    /** After a JMSException Spring closes the shared connection, which would fail a second listener's attempt too. */
    @ParameterizedTest
    @CsvSource({"1, true", "2, false"})
    void aTransactedListenerAnswersATemplateAfterFailingOnce(int listeners, boolean reconnects) throws Exception {
        ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory("failover:(" + url("") + ")?" + NO_DELAY);
        DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
        container.setConnectionFactory(factory);
        container.setDestinationName("requests");
        container.setSessionTransacted(true);
        container.setConcurrentConsumers(listeners);
        container.setReceiveTimeout(50);
        container.setMessageListener((SessionAwareMessageListener<TextMessage>) (request, session) -> {
            send(session, request.getJMSReplyTo(), "attempt " + request.getIntProperty("JMSXDeliveryCount"));
            if (!request.getJMSRedelivered()) {
                if (reconnects) {
                    throw new JMSException("not yet");
                }
                throw new IllegalArgumentException("not yet");
            }
        });
        container.afterPropertiesSet();
        container.start();
        opened.push(container::destroy);
        CachingConnectionFactory cached = new CachingConnectionFactory(factory);
        opened.push(cached::destroy);
        JmsTemplate template = new JmsTemplate(cached);
        template.setReceiveTimeout(PATIENCE_MILLIS);

        Message reply = template.sendAndReceive("requests", session -> session.createTextMessage("question"));

        assertThat(reply.getBody(String.class)).isEqualTo("attempt 2");
        awaitDepth("requests", 0);
    }
}
