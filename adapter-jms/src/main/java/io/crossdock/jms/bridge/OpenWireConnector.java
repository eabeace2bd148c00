package io.crossdock.jms.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.kit.BlockingLink;
import io.crossdock.jms.codec.Inbound;
import io.crossdock.jms.codec.JmsError;
import io.crossdock.jms.codec.StoredFormat;
import io.crossdock.jms.codec.Wire;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import java.net.URI;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQMessage;
import org.jspecify.annotations.Nullable;

/**
 * Fetches a queue from ActiveMQ with the client that the broker already has. Each message is stored as the command that it
 * came as, so an ObjectMessage crosses without being opened.
 */
public record OpenWireConnector(StoredFormat format) implements Connector {
    private static final String QUEUE = "queue://";

    @Override
    public List<String> schemes() {
        return List.of("openwire", "openwires");
    }

    @Override
    public void check(Target target) {
        target.allowOptions();
        if (target.url().getHost() == null) {
            throw Refusal.invalid("url: it must look like openwire://HOST:PORT");
        } else if (!target.inbound() || !target.remote().matches(QUEUE + "[^,?*>]+")) {
            throw Refusal.invalid(
                    "remote: openwire:// only fetches from one queue://NAME; use jms:// for anything else");
        } else if (!target.trust().isEmpty()) {
            throw Refusal.invalid("trust: ActiveMQ's client takes the certificates that the JVM trusts");
        }
    }

    /** Its connections fetch one message ahead, and never dead-letter one at the source. */
    public static ActiveMQConnectionFactory factory(URI url) {
        boolean tls = url.getScheme().endsWith("s");
        ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory((tls ? "ssl://" : "tcp://") + url.getHost()
                + ":" + (url.getPort() < 0 ? (tls ? 61617 : 61616) : url.getPort()));
        factory.getPrefetchPolicy().setAll(1);
        factory.getRedeliveryPolicy().setMaximumRedeliveries(-1);
        factory.setWatchTopicAdvisories(false);
        factory.setCheckForDuplicates(false);
        factory.setConnectResponseTimeout(30_000);
        return factory;
    }

    @Override
    public Link openOutbound(AdapterHost host, Target target, Events events) {
        throw new IllegalStateException("it was checked to be inbound");
    }

    @Override
    public Link openInbound(AdapterHost host, Target target, InboundEvents events) {
        return new Fetcher(new Inbound(format, host.limits(), host.currentLoop()), target, events).start();
    }

    /** It acknowledges a batch once all of it is stored. */
    private static final class Fetcher extends BlockingLink {
        private static final long NEXT_MILLIS = 5;

        private final Inbound reader;
        private final InboundEvents inbound;
        private final Semaphore stored = new Semaphore(0);
        private jakarta.jms.@Nullable Connection connection;
        private @Nullable MessageConsumer consumer;

        Fetcher(Inbound reader, Target target, InboundEvents events) {
            super(target, events);
            this.reader = reader;
            inbound = events;
        }

        @Override
        protected void connect() throws JMSException {
            connection = factory(target.url())
                    .createConnection(target.user().isEmpty() ? null : target.user(), target.password());
            connection.setExceptionListener(events::failed);
            jakarta.jms.Session session = connection.createSession(false, jakarta.jms.Session.CLIENT_ACKNOWLEDGE);
            consumer =
                    session.createConsumer(session.createQueue(target.remote().substring(QUEUE.length())));
            connection.start();
        }

        @Override
        protected void turn() throws JMSException, InterruptedException {
            ActiveMQMessage last = null;
            int count = 0;
            for (long sizeBytes = 0; count < target.window() && sizeBytes < MAX_HELD_BYTES; count++) {
                if (!(requireNonNull(consumer).receive(count == 0 ? TURN_MILLIS : NEXT_MILLIS)
                        instanceof ActiveMQMessage next)) {
                    break;
                }
                last = next;
                byte[] command = Wire.stored(next);
                sizeBytes += command.length;
                inbound.received(arrival(next, command));
            }
            if (last != null && acquire(stored, count)) {
                last.acknowledge();
            }
        }

        /** A reply address crosses as a name, and a scheduled message has had its delay. */
        private Arrival arrival(ActiveMQMessage sent, byte[] command) {
            try {
                Message message =
                        reader
                                .toMessage(sent, reader.properties(sent), command, Address.parse(target.remote()))
                                .toBuilder()
                                .request(false)
                                .deliverAtMillis(0)
                                .build();
                return Arrival.of(message, message.duplicateId(), stored::release);
            } catch (Refusal | JmsError refused) {
                return Arrival.unreadable(command, String.valueOf(refused.getMessage()), stored::release);
            }
        }

        @Override
        protected void disconnect() throws JMSException {
            if (connection != null) {
                connection.close();
            }
        }
    }
}
