package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.LongString;
import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** RabbitMQ's Java client, with direct reply-to. */
final class RabbitParty implements Party {
    private static final String KEY = "Crossdock-Key";
    private static final String DIRECT = "amq.rabbitmq.reply-to";

    private final Connection connection;

    RabbitParty(int port) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost("127.0.0.1");
        factory.setPort(port);
        connection = factory.newConnection();
    }

    private static void publish(Channel channel, Address to, AMQP.BasicProperties properties, byte[] body)
            throws Exception {
        channel.confirmSelect();
        channel.basicPublish(
                to instanceof Topic ? "amq.topic" : "",
                to instanceof Topic ? Address.Exchange.respell(to.name()) : to.name(),
                properties,
                body);
        channel.waitForConfirmsOrDie(PATIENCE_MILLIS);
    }

    @Override
    public void send(Address to, Parcel parcel) throws Exception {
        Map<String, Object> headers = new HashMap<>(parcel.properties);
        if (parcel.key != null) {
            headers.put(KEY, parcel.key);
        }
        try (Channel channel = connection.createChannel()) {
            publish(
                    channel,
                    to,
                    new AMQP.BasicProperties.Builder()
                            .headers(headers)
                            .contentType(parcel.contentType)
                            .messageId(parcel.messageId)
                            .correlationId(parcel.correlationId)
                            .priority(parcel.priority)
                            .expiration(Objects.toString(parcel.ttlMillis, null))
                            .build(),
                    parcel.bytesOrEmpty());
        }
    }

    @Override
    public Inbox receive(Address from) throws Exception {
        Channel channel = connection.createChannel();
        String queue = from instanceof Topic ? channel.queueDeclare().getQueue() : from.name();
        if (from instanceof Topic) {
            channel.queueBind(queue, "amq.topic", Address.Exchange.respell(from.name()));
        }
        BlockingQueue<Parcel> arrived = new LinkedBlockingQueue<>();
        channel.basicQos(10);
        channel.basicConsume(
                queue,
                false,
                from instanceof Address.Log ? Map.of("x-stream-offset", "first") : Map.of(),
                (tag, delivery) -> {
                    channel.basicAck(delivery.getEnvelope().getDeliveryTag(), false);
                    arrived.add(parcel(delivery));
                },
                tag -> {});
        return Inbox.of(arrived, channel);
    }

    private static Parcel parcel(Delivery delivery) {
        AMQP.BasicProperties properties = delivery.getProperties();
        Parcel parcel = new Parcel(delivery.getBody());
        Objects.requireNonNullElse(properties.getHeaders(), Map.<String, Object>of())
                .forEach((name, value) ->
                        parcel.properties.put(name, value instanceof LongString ? value.toString() : value));
        parcel.key = (String) parcel.properties.remove(KEY);
        parcel.contentType = properties.getContentType();
        parcel.messageId = properties.getMessageId();
        parcel.correlationId = properties.getCorrelationId();
        parcel.priority = Objects.requireNonNullElse(properties.getPriority(), 4);
        parcel.ttlMillis = properties.getExpiration() == null ? null : Long.valueOf(properties.getExpiration());
        parcel.topic = Topic.of(Address.Exchange.respell(delivery.getEnvelope().getRoutingKey()));
        return parcel;
    }

    @Override
    public String ask(Address service, String question) throws Exception {
        try (Channel channel = connection.createChannel()) {
            CompletableFuture<Delivery> arrived = new CompletableFuture<>();
            channel.basicConsume(DIRECT, true, (tag, delivery) -> arrived.complete(delivery), tag -> {});
            String id = UUID.randomUUID().toString();
            publish(
                    channel,
                    service,
                    new AMQP.BasicProperties.Builder()
                            .replyTo(DIRECT)
                            .correlationId(id)
                            .build(),
                    question.getBytes(UTF_8));
            Delivery reply = arrived.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            assertThat(reply.getProperties().getCorrelationId()).isEqualTo(id);
            return new String(reply.getBody(), UTF_8);
        }
    }

    @Override
    public AutoCloseable serve(Address from) throws Exception {
        Channel channel = connection.createChannel();
        channel.basicConsume(
                from.name(),
                true,
                (tag, request) -> channel.basicPublish(
                        "",
                        request.getProperties().getReplyTo(),
                        new AMQP.BasicProperties.Builder()
                                .correlationId(request.getProperties().getCorrelationId())
                                .build(),
                        Party.answer(request.getBody()).getBytes(UTF_8)),
                tag -> {});
        return channel;
    }

    @Override
    public void close() throws Exception {
        // Without a limit, the client can wait for ever if its socket ends while it closes.
        connection.close(30_000);
    }
}
