package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import jakarta.jms.Message;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.JmsAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.artemis.ArtemisAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.messaging.simp.SimpMessagingTemplate;
import org.springframework.messaging.simp.stomp.StompBrokerRelayMessageHandler;
import org.springframework.messaging.simp.stomp.StompCommand;
import org.springframework.messaging.simp.stomp.StompHeaderAccessor;
import org.springframework.messaging.support.ExecutorSubscribableChannel;
import org.springframework.messaging.support.MessageBuilder;

/** The frameworks and libraries that bring STOMP and Artemis's client into applications, against the packaged broker. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StompAndArtemisClientsTest {
    private final BrokerProcess broker = new BrokerProcess();

    @BeforeAll
    void start() throws Exception {
        broker.beforeEach(null);
        broker.start("--set=admin.password=root", "--set=security.passwordIterations=4096");
    }

    @AfterAll
    void stop() throws Exception {
        broker.afterEach(null);
    }

    @ImportAutoConfiguration({ArtemisAutoConfiguration.class, JmsAutoConfiguration.class})
    static class Application {
        @JmsListener(destination = "questions")
        String answer(String question) {
            return question + "!";
        }
    }

    @Test
    void springBootsArtemisStarterAsksAndAnswers() throws Exception {
        try (var context = new AnnotationConfigApplicationContext()) {
            context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource(
                            "test",
                            Map.of(
                                    "spring.artemis.broker-url", "tcp://127.0.0.1:" + broker.port("openwire"),
                                    "spring.artemis.user", "admin",
                                    "spring.artemis.password", "root",
                                    "spring.jms.template.receive-timeout", "60s")));
            context.register(Application.class);
            context.refresh();

            Message reply = context.getBean(JmsTemplate.class)
                    .sendAndReceive("questions", session -> session.createTextMessage("hello"));

            assertThat(reply.getBody(String.class)).isEqualTo("hello!");
        }
    }

    @Test
    void springsBrokerRelayCarriesAnApplicationsMessageToABrowsersSession() throws Exception {
        var fromClients = new ExecutorSubscribableChannel();
        var toClients = new ExecutorSubscribableChannel();
        var fromApplication = new ExecutorSubscribableChannel();
        BlockingQueue<org.springframework.messaging.Message<?>> received = new LinkedBlockingQueue<>();
        toClients.subscribe(received::add);
        var relay = new StompBrokerRelayMessageHandler(
                fromClients, toClients, fromApplication, List.of("/topic", "/queue"));
        relay.setRelayPort(broker.port("stomp"));
        relay.setSystemLogin("admin");
        relay.setSystemPasscode("root");
        relay.setClientLogin("admin");
        relay.setClientPasscode("root");
        relay.start();
        try {
            await().until(relay::isBrokerAvailable);
            for (StompCommand command : List.of(StompCommand.CONNECT, StompCommand.SUBSCRIBE)) {
                StompHeaderAccessor headers = StompHeaderAccessor.create(command);
                headers.setSessionId("browser");
                headers.setAcceptVersion("1.2");
                headers.setSubscriptionId("0");
                headers.setDestination("/topic/greetings");
                headers.setReceipt("done");
                fromClients.send(MessageBuilder.createMessage(new byte[0], headers.getMessageHeaders()));
                assertThat(StompHeaderAccessor.wrap(received.take()).getCommand())
                        .isIn(StompCommand.CONNECTED, StompCommand.RECEIPT);
            }

            new SimpMessagingTemplate(fromApplication).convertAndSend("/topic/greetings", "hello".getBytes(UTF_8));

            assertThat((byte[]) received.take().getPayload()).asString(UTF_8).isEqualTo("hello");
        } finally {
            relay.stop();
        }
    }

    @Test
    void stompPyWorksInEachVersion() {
        broker.assumePythonModule("stomp", "python3-stomp");

        assertThat(broker.client("/usr/bin/python3", "stomp_client.py", "stomp").result())
                .contains("1.0 ok", "1.1 ok", "1.2 ok");
    }

    @Test
    void stompJsWorksInABrowser() {
        Program.assumeInstalled("@stomp/stompjs", Files.isDirectory(Path.of("node_modules", "@stomp")));

        assertThat(broker.client("node", "stomp_browser.js", "http", Program.require("chromium"))
                        .result())
                .contains("fail 0");
    }
}
