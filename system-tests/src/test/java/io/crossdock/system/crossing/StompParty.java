package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.Mapping;
import io.crossdock.api.Topic;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.springframework.messaging.simp.stomp.ReactorNettyTcpStompClient;
import org.springframework.messaging.simp.stomp.StompFrameHandler;
import org.springframework.messaging.simp.stomp.StompHeaders;
import org.springframework.messaging.simp.stomp.StompSession;
import org.springframework.messaging.simp.stomp.StompSessionHandlerAdapter;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;

/** Spring's STOMP client. A reply goes to a temporary queue. */
final class StompParty implements Party {
    private static final Set<String> NO_PROPERTIES = Set.of(
            "destination",
            "subscription",
            "message-id",
            "content-length",
            "content-type",
            "persistent",
            "timestamp",
            "priority",
            "expires",
            "correlation-id",
            "amqp-message-id",
            "JMSXGroupID",
            "reply-to",
            "redelivered");

    private final SimpleAsyncTaskScheduler scheduler = new SimpleAsyncTaskScheduler();
    private final ReactorNettyTcpStompClient client;
    private StompSession session;
    private CompletableFuture<Void> refusal;

    StompParty(int port) throws Exception {
        client = new ReactorNettyTcpStompClient("127.0.0.1", port);
        client.setTaskScheduler(scheduler);
        client.setDefaultHeartbeat(new long[] {0, 0});
        client.setReceiptTimeLimit(PATIENCE_MILLIS);
        connect();
    }

    private void connect() throws Exception {
        CompletableFuture<Void> error = new CompletableFuture<>();
        refusal = error;
        session = client.connectAsync(new StompSessionHandlerAdapter() {
                    @Override
                    public Type getPayloadType(StompHeaders headers) {
                        return byte[].class;
                    }

                    @Override
                    public void handleFrame(StompHeaders headers, Object payload) {
                        error.completeExceptionally(new IllegalStateException(headers.getFirst("message")));
                    }
                })
                .get();
        session.setAutoReceipt(true);
    }

    private static String name(Address address) {
        return address instanceof Topic
                ? "/topic/" + address.name().replace(".", "\\.").replace('/', '.')
                : (address instanceof Address.Log ? "/log/" : "/queue/") + address.name();
    }

    private void await(StompSession.Receiptable frame) throws Exception {
        CompletableFuture<Void> receipt = new CompletableFuture<>();
        frame.addReceiptTask(() -> receipt.complete(null));
        try {
            CompletableFuture.anyOf(receipt, refusal).get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        } catch (ExecutionException refused) {
            // An ERROR frame ends its connection, and the next test needs one.
            connect();
            throw refused;
        }
    }

    private StompSession.Receiptable send(String destination, Map<String, Object> fields, byte[] body) {
        StompHeaders headers = new StompHeaders();
        headers.setDestination(destination);
        fields.forEach((name, value) -> headers.set(name, value.toString()));
        return session.send(headers, body);
    }

    @Override
    public void send(Address to, Parcel parcel) throws Exception {
        Map<String, Object> fields = Mapping.fields(
                "content-type",
                parcel.contentType,
                "JMSXGroupID",
                parcel.key,
                "amqp-message-id",
                parcel.messageId,
                "correlation-id",
                parcel.correlationId,
                "expiration",
                parcel.ttlMillis,
                "priority",
                parcel.priority,
                "amq-msg-type",
                parcel.body instanceof String ? "text" : null);
        fields.putAll(parcel.properties);
        await(send(name(to), fields, parcel.bytesOrEmpty()));
    }

    private AutoCloseable subscribe(String destination, BiConsumer<StompHeaders, byte[]> handler) throws Exception {
        StompSession.Subscription subscription = session.subscribe(destination, new StompFrameHandler() {
            @Override
            public Type getPayloadType(StompHeaders headers) {
                return byte[].class;
            }

            @Override
            public void handleFrame(StompHeaders headers, Object payload) {
                handler.accept(headers, payload == null ? new byte[0] : (byte[]) payload);
            }
        });
        await(subscription);
        return subscription::unsubscribe;
    }

    @Override
    public Inbox receive(Address from) throws Exception {
        BlockingQueue<Parcel> arrived = new LinkedBlockingQueue<>();
        return Inbox.of(
                arrived,
                subscribe(name(from) + (from instanceof Address.Log ? ";from=earliest" : ""), (headers, body) -> {
                    Parcel parcel = new Parcel(body);
                    parcel.properties.putAll(headers.toSingleValueMap());
                    parcel.properties.keySet().removeAll(NO_PROPERTIES);
                    parcel.key = headers.getFirst("JMSXGroupID");
                    parcel.contentType = headers.getFirst("content-type");
                    parcel.messageId = headers.getFirst("amqp-message-id");
                    parcel.correlationId = headers.getFirst("correlation-id");
                    parcel.priority = Integer.valueOf(Objects.requireNonNullElse(headers.getFirst("priority"), "4"));
                    parcel.expiresAt(Long.parseLong(Objects.requireNonNullElse(headers.getFirst("expires"), "0")));
                    parcel.topic = JmsParty.topic(headers.getDestination().replaceFirst("^/\\w+/", ""));
                    arrived.add(parcel);
                }));
    }

    @Override
    public String ask(Address service, String question) throws Exception {
        String replies = Stage.unique("/temp-queue/replies");
        CompletableFuture<String> reply = new CompletableFuture<>();
        try (AutoCloseable unused = subscribe(
                replies,
                (headers, body) -> reply.complete(headers.getFirst("correlation-id") + new String(body, UTF_8)))) {
            await(send(
                    name(service),
                    Map.of("reply-to", replies, "correlation-id", "call 7", "amq-msg-type", "text"),
                    question.getBytes(UTF_8)));
            String text = reply.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
            assertThat(text).startsWith("call 7");
            return text.substring("call 7".length());
        }
    }

    @Override
    public AutoCloseable serve(Address from) throws Exception {
        return subscribe(
                name(from),
                (headers, body) -> send(
                        headers.getFirst("reply-to"),
                        Map.of("correlation-id", headers.getFirst("correlation-id"), "amq-msg-type", "text"),
                        Party.answer(body).getBytes(UTF_8)));
    }

    @Override
    public void close() {
        session.disconnect();
        scheduler.close();
        client.shutdown();
    }
}
