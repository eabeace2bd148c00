package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.core.TopicExchange;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitAdmin;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.adapter.MessageListenerAdapter;
import org.springframework.amqp.rabbit.listener.adapter.ReplyingMessageListener;

/** The AMQP 0-9-1 clients and frameworks that people use with RabbitMQ. */
class RabbitClientsTest {
    private static final List<String> SIX_PATTERNS = List.of(
            "hello world",
            "work b,c,a!",
            "fanout a,b a,b",
            "direct error info",
            "topic net.error,disk.error disk.a.b,disk.error",
            "rpc c1=49");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void pikaRunsTheSixPatterns() {
        broker.assumePythonModule("pika", "python3-pika");
        broker.start();
        assertThat(script(Program.PYTHON, "pika_patterns.py").result().lines()).isEqualTo(SIX_PATTERNS);
    }

    @Test
    void amqplibRunsTheSixPatterns() {
        Program.assumeInstalled("amqplib", Files.isDirectory(Path.of("node_modules", "amqplib")));
        broker.start();
        assertThat(script("node", "amqplib_patterns.js").result().lines()).isEqualTo(SIX_PATTERNS);
    }

    @Test
    void aCeleryWorkerReturnsAResultAndAnswersAPing() {
        broker.assumePythonModule("celery", "python3-celery");
        broker.start();
        script(Program.PYTHON, "celery_app.py", "worker");
        assertThat(script(Program.PYTHON, "celery_app.py", "call").result().lines())
                .containsExactly("42", "[{'adder@test': {'ok': 'pong'}}]");
    }

    @Test
    void springsListenerContainerRepliesAndDeadLetters() {
        broker.start();
        CachingConnectionFactory connections = new CachingConnectionFactory("127.0.0.1", broker.port("amqp"));
        SimpleMessageListenerContainer container = new SimpleMessageListenerContainer(connections);
        RabbitTemplate template = new RabbitTemplate(connections);
        template.setReplyTimeout(Program.PATIENCE.toMillis());
        try {
            declareOrders(new RabbitAdmin(connections));
            ReplyingMessageListener<String, String> listener = order -> {
                if (order.isBlank()) {
                    throw new AmqpRejectAndDontRequeueException("an empty order");
                }
                return "took " + order;
            };
            container.setMessageListener(new MessageListenerAdapter(listener));
            container.setQueueNames("orders");
            container.setConcurrentConsumers(2);
            container.setChannelTransacted(true);
            container.start();

            assertThat(template.convertSendAndReceive("shop", "order.new", "tea"))
                    .isEqualTo("took tea");
            template.convertAndSend("shop", "order.new", " ");
            Message letter = template.receive("refused", Program.PATIENCE.toMillis());
            assertThat(letter.getBody()).asString(UTF_8).isEqualTo(" ");
            assertThat(letter.getMessageProperties().getXDeathHeader().get(0).get("reason"))
                    .isEqualTo("rejected");
        } finally {
            container.stop();
            template.stop();
            connections.destroy();
        }
    }

    private static void declareOrders(RabbitAdmin admin) {
        TopicExchange shop = new TopicExchange("shop");
        Queue orders = QueueBuilder.durable("orders")
                .deadLetterExchange("")
                .deadLetterRoutingKey("refused")
                .build();
        admin.declareExchange(shop);
        admin.declareQueue(orders);
        admin.declareQueue(new Queue("refused"));
        admin.declareBinding(BindingBuilder.bind(orders).to(shop).with("order.*"));
    }

    private Program script(String program, String file, String... args) {
        return broker.client(program, file, "amqp", args);
    }
}
