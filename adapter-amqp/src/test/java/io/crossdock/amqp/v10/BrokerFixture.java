package io.crossdock.amqp.v10;

import io.crossdock.amqp.TestBroker;
import jakarta.jms.JMSContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A new broker for each test, and clients that are closed after it. */
abstract class BrokerFixture {
    static final long PATIENCE_MILLIS = 20_000;

    TestBroker broker;
    private final List<AutoCloseable> clients = new ArrayList<>();

    @BeforeEach
    void startBroker(@TempDir Path data) {
        broker = new TestBroker(data);
    }

    @AfterEach
    void stopBroker() throws Exception {
        try {
            for (AutoCloseable client : clients) {
                client.close();
            }
        } finally {
            broker.close();
        }
    }

    <T extends AutoCloseable> T closing(T client) {
        clients.add(client);
        return client;
    }

    JmsConnectionFactory factory(String options) {
        return new JmsConnectionFactory("amqp://127.0.0.1:" + broker.port() + (options.isEmpty() ? "" : "?" + options));
    }

    JMSContext jms() {
        return jms("", JMSContext.AUTO_ACKNOWLEDGE);
    }

    JMSContext jms(String options, int sessionMode) {
        return closing(factory(options).createContext(sessionMode));
    }

    /** A raw client with an open connection and a session. */
    RawClient raw() throws IOException {
        return closing(new RawClient(broker.port())).open();
    }
}
