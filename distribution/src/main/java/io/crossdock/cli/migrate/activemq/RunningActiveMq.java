package io.crossdock.cli.migrate.activemq;

import io.crossdock.cli.migrate.plan.Backlog;
import io.crossdock.cli.migrate.plan.RunningSource;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.jms.bridge.OpenWireConnector;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.DestinationInfo;

/** Asks ActiveMQ which queues it has, and what they hold, as any client may. */
record RunningActiveMq(RunningSource source) {
    private static final long QUIET_MILLIS = 1_000;

    /** Counting reads the messages, so it stops here. ActiveMQ itself shows a browser only so many. */
    private static final int MAX_COUNTED = 400;

    private interface Question<T> {
        T ask(Session session) throws JMSException;
    }

    /** Empty if it sends no advisories, or none to this login. */
    Set<String> queues() {
        return ask(session -> {
            Set<String> names = new TreeSet<>();
            try (MessageConsumer advisories = session.createConsumer(AdvisorySupport.QUEUE_ADVISORY_TOPIC)) {
                while (advisories.receive(QUIET_MILLIS) instanceof ActiveMQMessage next) {
                    if (next.getDataStructure() instanceof DestinationInfo info && info.isAddOperation()) {
                        names.add(info.getDestination().getPhysicalName());
                    }
                }
            } catch (JMSSecurityException denied) {
                return Set.of();
            }
            return names;
        });
    }

    Map<Backlog, Long> count(Map<Backlog, String> queues) {
        return ask(session -> {
            Map<Backlog, Long> counts = new HashMap<>();
            for (Map.Entry<Backlog, String> queue : queues.entrySet()) {
                try (QueueBrowser browser = session.createBrowser(session.createQueue(queue.getValue()))) {
                    long count = 0;
                    for (Enumeration<?> messages = browser.getEnumeration();
                            count < MAX_COUNTED && messages.hasMoreElements();
                            count++) {
                        messages.nextElement();
                    }
                    counts.put(queue.getKey(), count);
                }
            }
            return counts;
        });
    }

    private <T> T ask(Question<T> question) {
        ActiveMQConnectionFactory factory = OpenWireConnector.factory(source.url());
        factory.getPrefetchPolicy().setAll(MAX_COUNTED / 4);
        factory.getPrefetchPolicy().setTopicPrefetch(Short.MAX_VALUE);
        try (Connection connection =
                factory.createConnection(source.user().isEmpty() ? null : source.user(), source.password())) {
            connection.start();
            return question.ask(connection.createSession(false, Session.AUTO_ACKNOWLEDGE));
        } catch (JMSSecurityException denied) {
            throw new Failure(Exit.DENIED, source + " refuses: " + denied.getMessage());
        } catch (JMSException e) {
            throw source.unreachable(e);
        }
    }
}
