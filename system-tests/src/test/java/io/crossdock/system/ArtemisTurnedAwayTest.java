package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.server.Broker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.Ping;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.commons.support.ReflectionSupport;

class ArtemisTurnedAwayTest {
    /** A node is in this state from when it begins to stop, or loses its cluster, until its ports close. */
    @Test
    void aClientThatReconnectsToANodeThatTakesNoneKeepsItsSessions(@TempDir Path data) throws Exception {
        Map<String, String> settings = Map.of("data", data.toString(), "freePorts", "true", "storage.reserve", "0");
        AtomicInteger pings = new AtomicInteger();
        try (Broker broker = Broker.start(Settings.parse(settings, Broker.settings()));
                var locator = ActiveMQClient.createServerLocator(
                        "tcp://127.0.0.1:" + broker.port("openwire") + "?reconnectAttempts=-1&retryInterval=1")) {
            locator.addOutgoingInterceptor((packet, connection) -> {
                if (packet instanceof Ping) {
                    pings.incrementAndGet();
                    // A busy client, which a broker that closes at once always overtakes.
                    LockSupport.parkNanos(50_000_000);
                }
                return true;
            });
            var session = locator.createSessionFactory().createSession();
            Listeners listeners = listenersOf(broker);
            int before = pings.get();
            listeners.dropClients("the node has lost its cluster");
            await().atMost(Duration.ofSeconds(30)).until(() -> pings.get() > before + 6 || session.isClosed());
            listeners.refuseClients(null);
            assertThat(session.isClosed()).isFalse();
            await().atMost(Duration.ofSeconds(30))
                    .ignoreExceptions()
                    .until(() -> !session.queueQuery(SimpleString.of("none")).isExists());
        }
    }

    private static Listeners listenersOf(Broker broker) throws Exception {
        Object part = ReflectionSupport.tryToReadFieldValue(Broker.class.getDeclaredField("resources"), broker)
                .get();
        for (String getter : new String[] {"host", "listeners"}) {
            part = ReflectionSupport.invokeMethod(part.getClass().getDeclaredMethod(getter), part);
        }
        return (Listeners) part;
    }
}
