package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5AsyncClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperties;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5PayloadFormatIndicator;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import java.nio.ByteBuffer;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** HiveMQ's client, with response topics and binary correlation data. */
final class Mqtt5Party implements Party {
    private static final String KEY = "crossdock-key";

    private final Mqtt5AsyncClient client;

    Mqtt5Party(int port) {
        client = Mqtt5Client.builder().serverHost("127.0.0.1").serverPort(port).buildAsync();
        client.connect().join();
    }

    @Override
    public void send(Address to, Parcel parcel) {
        var user = Mqtt5UserProperties.builder();
        for (var property : parcel.properties.entrySet()) {
            user = user.add(property.getKey(), property.getValue().toString());
        }
        if (parcel.key != null) {
            user = user.add(KEY, parcel.key);
        }
        var publish = Mqtt5Publish.builder()
                .topic(Mqtt3Party.name(to))
                .qos(MqttQos.AT_LEAST_ONCE)
                .payload(parcel.bytes())
                .payloadFormatIndicator(parcel.body instanceof String ? Mqtt5PayloadFormatIndicator.UTF_8 : null)
                .contentType(parcel.contentType)
                .correlationData(parcel.correlationId == null ? null : parcel.correlationId.getBytes(UTF_8))
                .userProperties(user.build());
        client.publish((parcel.ttlMillis == null ? publish : publish.messageExpiryInterval(parcel.ttlMillis / 1_000))
                        .build())
                .join()
                .getError()
                .ifPresent(refused -> {
                    throw new IllegalStateException(refused);
                });
    }

    private AutoCloseable subscribe(Address from, Consumer<Mqtt5Publish> callback) {
        String filter = Mqtt3Party.filter(from);
        client.subscribeWith()
                .topicFilter(filter)
                .qos(MqttQos.AT_LEAST_ONCE)
                .callback(callback)
                .send()
                .join();
        return () -> client.unsubscribeWith().topicFilter(filter).send().join();
    }

    @Override
    public Inbox receive(Address from) {
        BlockingQueue<Parcel> arrived = new LinkedBlockingQueue<>();
        return Inbox.of(arrived, subscribe(from, publish -> {
            Parcel parcel = new Parcel(publish.getPayloadAsBytes());
            publish.getUserProperties()
                    .asList()
                    .forEach(user -> parcel.properties.put(
                            user.getName().toString(), user.getValue().toString()));
            parcel.key = (String) parcel.properties.remove(KEY);
            parcel.contentType = publish.getContentType().map(Object::toString).orElse(null);
            parcel.correlationId = publish.getCorrelationData()
                    .map(data -> UTF_8.decode(data).toString())
                    .orElse(null);
            publish.getMessageExpiryInterval().ifPresent(seconds -> parcel.ttlMillis = seconds * 1_000);
            parcel.topic = Topic.of(publish.getTopic().toString());
            arrived.add(parcel);
        }));
    }

    @Override
    public String ask(Address service, String question) throws Exception {
        Topic responses = Topic.of(Stage.unique("devices/7/responses/"));
        byte[] correlation = {0, -1, 10, -128, 3};
        CompletableFuture<Mqtt5Publish> arrived = new CompletableFuture<>();
        try (AutoCloseable unused = subscribe(responses, arrived::complete)) {
            client.publishWith()
                    .topic(Mqtt3Party.name(service))
                    .qos(MqttQos.AT_LEAST_ONCE)
                    .responseTopic(responses.name())
                    .correlationData(correlation)
                    .payload(question.getBytes(UTF_8))
                    .send()
                    .join();
            Mqtt5Publish reply = arrived.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            assertThat(reply.getCorrelationData()).contains(ByteBuffer.wrap(correlation));
            return new String(reply.getPayloadAsBytes(), UTF_8);
        }
    }

    @Override
    public AutoCloseable serve(Address from) {
        return subscribe(
                from,
                request -> client.publishWith()
                        .topic(request.getResponseTopic().orElseThrow())
                        .correlationData(request.getCorrelationData().orElse(null))
                        .payload(Party.answer(request.getPayloadAsBytes()).getBytes(UTF_8))
                        .send());
    }

    @Override
    public void close() {
        client.disconnect().join();
    }
}
