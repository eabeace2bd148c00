package io.crossdock.stomp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Settings;
import io.crossdock.fixtures.Brokers;
import io.crossdock.fixtures.RawStomp;
import io.crossdock.fixtures.RawStomp.Frame;
import io.vertx.core.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StompTest {
    private static final AtomicInteger NAMES = new AtomicInteger();
    private static Brokers broker;

    private final List<RawStomp> clients = new ArrayList<>();
    private final String name = "q" + NAMES.incrementAndGet();
    private final String queue = "/queue/" + name;

    @BeforeAll
    static void start(@TempDir Path data) {
        broker = Brokers.start(new Settings(Map.of(
                "data", data.toString(), "freePorts", "true", "storage.reserve", "0", "limits.messageSize", "1MiB")));
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @AfterEach
    void hangUp() throws IOException {
        for (RawStomp client : clients) {
            client.close();
        }
    }

    private RawStomp connect(String... headers) throws IOException {
        clients.add(RawStomp.connect(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), broker.port("stomp")), headers));
        return clients.get(clients.size() - 1);
    }

    private RawStomp subscribe(String destination, String... headers) throws IOException {
        RawStomp client = connect();
        client.call(
                "SUBSCRIBE",
                Stream.concat(Stream.of(headers), Stream.of("id:1", "destination:" + destination))
                        .toArray(String[]::new));
        return client;
    }

    private void fill(String destination, String... texts) throws IOException {
        RawStomp client = connect();
        for (String text : texts) {
            client.send(destination, text);
        }
    }

    private static List<Frame> take(RawStomp client, int count) throws IOException {
        List<Frame> frames = new ArrayList<>();
        while (frames.size() < count) {
            frames.add(client.message());
        }
        return frames;
    }

    private static String id(Frame message) {
        return "id:" + message.headers().get("ack");
    }

    private QueueStatus status() {
        return broker.call(session -> session.queues().describe(name));
    }

    @ParameterizedTest
    @CsvSource({"client, 1", "client-individual, 2"})
    void anAcknowledgementCoversEarlierMessagesOnlyInClientMode(String mode, int left) throws IOException {
        fill(queue, "1", "2", "3");
        RawStomp client = subscribe(queue, "ack:" + mode);

        client.call("ACK", id(take(client, 3).get(1)));
        client.call("DISCONNECT");

        assertThat(status().ready()).isEqualTo(left);
        assertThat(subscribe(queue).message().headers()).containsEntry("redelivered", "true");
    }

    @Test
    void thePrefetchBoundsWhatIsSentAndNackRetriesOrDeadLetters() throws IOException {
        fill(queue, "1", "2");
        RawStomp client = subscribe(queue, "ack:client-individual", "prefetch-count:1");
        Frame first = client.message();
        assertThat(status().inFlight()).isOne();

        client.call("NACK", id(first), "requeue:false");
        client.call("NACK", id(client.message()));

        Frame again = client.message();
        assertThat(again.text()).isEqualTo("2");
        assertThat(again.headers()).containsEntry("x-delivery-count", "1");
        assertThat(subscribe("/queue/ActiveMQ.DLQ", "selector:deadLetterQueue = '" + name + "'")
                        .message()
                        .text())
                .isEqualTo("1");
    }

    @Test
    void aTransactionTakesEffectWholeOrNotAtAll() throws IOException {
        fill(queue, "work");
        RawStomp client = subscribe(queue, "ack:client", "prefetch-count:1");
        RawStomp results = subscribe(queue + ".done");
        Frame work = client.message();

        for (String end : List.of("ABORT", "COMMIT")) {
            assertThat(status().messages()).isOne();
            client.call("BEGIN", "transaction:t");
            client.call("ACK", id(work), "transaction:t");
            client.send(queue + ".done", end, "transaction:t");
            client.call(end, "transaction:t");
        }

        assertThat(results.message().text()).isEqualTo("COMMIT");
        assertThat(status().messages()).isZero();
    }

    @Test
    void aRefusedSendGetsAnErrorInPlaceOfItsReceiptAndOfAnyLaterOne() throws IOException {
        broker.call(session -> session.queues().declare(QueueSpec.named(name).with(QueueSettings.MAX_MESSAGES, 1L)));
        RawStomp client = connect();
        client.send(queue, "fits");

        client.write("SEND", new byte[1], "destination:" + queue);

        assertThatThrownBy(() -> client.call("DISCONNECT"))
                .hasMessageContaining("ERROR")
                .hasMessageContaining(name);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            client-id:NAME | activemq.subscriptionName:s
            client-id:NAME | durable-subscription-name:s
            login:guest    | durable:true,auto-delete:false
            """)
    void aDurableSubscriptionKeepsMessagesUntilItIsDeleted(String login, String marks) throws IOException {
        String[] headers = Stream.concat(
                        Stream.of("id:" + name, "destination:/topic/" + name + ".>"), Stream.of(marks.split(",")))
                .toArray(String[]::new);
        RawStomp first = connect(login.replace("NAME", name));
        first.call("SUBSCRIBE", headers);
        first.call("UNSUBSCRIBE", "id:" + name);
        first.call("DISCONNECT");
        fill("/topic/" + name + ".a", "kept");

        RawStomp second = connect(login.replace("NAME", name));
        second.call("SUBSCRIBE", headers);
        assertThat(second.message().headers()).containsEntry("destination", "/topic/" + name + ".a");
        second.call("UNSUBSCRIBE", headers);

        assertThat(broker.<List<QueueSpec>>call(
                        session -> Future.succeededFuture(session.queues().list())))
                .noneMatch(spec -> spec.name().startsWith("$jms") && spec.name().contains(name));
    }

    @Test
    void aReplyArrivesWithOrWithoutASubscriptionToTheTemporaryQueue() throws IOException {
        RawStomp service = subscribe(queue);
        RawStomp client = connect();
        for (String subscription : List.of("/temp-queue/r", "own")) {
            if (subscription.equals("own")) {
                client.call("SUBSCRIBE", "id:own", "destination:/temp-queue/r");
            }
            client.send(queue, "?", "reply-to:/temp-queue/r");
            service.send(service.message().headers().get("reply-to"), "!");

            assertThat(client.message().headers())
                    .containsEntry("subscription", subscription)
                    .containsEntry("destination", "/temp-queue/r");
        }
    }

    @Test
    void theDestinationsOfBothBrokersWork() throws IOException {
        broker.call(session -> session.exchanges().declare(ExchangeSpec.of(name, ExchangeSpec.Matching.EXACT)));
        RawStomp bound = subscribe("/exchange/" + name + "/key");
        RawStomp named = subscribe("/topic/" + name + ".#", "x-queue-name:" + name + "-named", "x-max-length:5");
        RawStomp virtual = subscribe("/queue/Consumer.A.VirtualTopic." + name);
        RawStomp pattern = subscribe(queue + ".*");

        fill("/exchange/" + name + "/key", "routed");
        fill(queue + ".a,/topic/" + name + ".b,/topic/VirtualTopic." + name, "composite");

        assertThat(bound.message().headers()).containsEntry("destination", "/exchange/" + name + "/key");
        for (RawStomp client : List.of(named, virtual, pattern)) {
            assertThat(client.message().text()).isEqualTo("composite");
        }
        assertThat(broker.call(session -> session.queues().describe(name + "-named"))
                        .effective()
                        .get(QueueSettings.MAX_MESSAGES))
                .isEqualTo(5);
    }

    @Test
    void aBrowserTakesNothingAndIsToldOfTheEnd() throws IOException {
        fill(queue, "1");

        assertThat(take(subscribe(queue, "browser:true"), 2).get(1).headers()).containsEntry("browser", "end");
        assertThat(status().ready()).isOne();
    }

    @Test
    void noHeaderCanBreakOutOfItsLineInAnyVersion() throws IOException {
        RawStomp old = connect("accept-version:1.0");
        old.call("SUBSCRIBE", "destination:/topic/" + name);
        RawStomp current = subscribe("/topic/" + name);

        connect()
                .send(
                        "/topic/" + name,
                        "",
                        "a\\cb:x\\ny\\cz\\\\",
                        "repeated:first",
                        "repeated:second",
                        "subscription:forged");

        assertThat(current.message().headers())
                .containsEntry("a\\cb", "x\\ny\\cz\\\\")
                .containsEntry("repeated", "first")
                .containsEntry("subscription", "1");
        assertThat(old.message().headers()).containsEntry("a\\cb", "x\\ny:z\\").doesNotContainKey("y");
    }

    @Test
    void aFrameMayComeByteByByteWithWindowsLineEnds() throws IOException {
        RawStomp client = subscribe(queue);

        for (byte each : ("\r\n\nSEND\r\ndestination:" + queue + "\r\n\r\ngrüß\0").getBytes(UTF_8)) {
            client.writeRaw(new byte[] {each});
        }

        assertThat(client.message().text()).isEqualTo("grüß");
    }

    @Test
    void heartbeatsGoBothWaysAndSilenceEndsTheConnection() throws IOException {
        RawStomp client = connect("heart-beat:1,1");

        assertThat(List.of(client.readByte(), client.readByte(), client.readByte()))
                .containsOnly((int) '\n');
        assertThat(client.expect("ERROR").text()).contains("heartbeat");
    }

    @Test
    void aLostConnectionsMessagesReturn() throws IOException {
        fill(queue, "1", "2");
        RawStomp lost = subscribe(queue, "ack:client");
        take(lost, 2);

        lost.close();

        await().until(() -> status().ready() == 2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET / HTTP/1.1~~                                         | not a STOMP command
            SEND~destination:orders~~@                               | must be /queue/NAME
            SEND~~@                                                  | needs the header destination
            SEND~destination:/topic/a.*~~@                           | wildcard
            SEND~destination:/amq/queue/missing~~@                   | there is no queue
            SEND~destination:/remote-temp-queue/gone~~@              | gone
            SEND~destination:/queue/a~content-length:1~~ü@           | counts bytes
            SEND~destination:/queue/a~content-length:9999999~~       | limits.messageSize
            SEND~destination:/queue/a~path:c\\temp~~@           | unknown escape
            SEND~destination:/queue/a~priority:high~~@               | whole number
            SEND~destination:/queue/a~transaction:t~~@               | has not begun
            SEND~destination:/queue/a~AMQ_SCHEDULED_CRON:* * * * *~~@ | only over OpenWire
            SEND~destination:/queue/a~body~~@                        | NAME:VALUE
            SUBSCRIBE~id:1~destination:/queue/a~ack:manual~~@        | ack must be
            SUBSCRIBE~id:1~destination:/queue/a~selector:a ==~~@     | selector
            SUBSCRIBE~id:1~destination:/topic/a~activemq.subscriptionName:s~~@ | client-id
            UNSUBSCRIBE~id:7~~@                                      | no such subscription
            ACK~id:7~~@                                              | no message with the id
            CONNECT~~@                                               | open already
            """)
    void aMistakeIsNamedAndEndsTheConnection(String frame, String words) throws IOException {
        RawStomp client = connect();

        client.writeRaw(frame.replace('~', '\n').replace('@', '\0').getBytes(UTF_8));

        assertThat(client.expect("ERROR").text()).contains(words);
        assertThatThrownBy(client::message).hasMessage("Connection lost");
    }

    @Test
    void aConnectionMustBeginWithAVersionThatIsServedAndAnIdThatIsFree() throws IOException {
        connect("client-id:" + name);
        assertThatThrownBy(() -> connect("client-id:" + name)).hasMessageContaining("in use");
        try (RawStomp client = new RawStomp(new Socket(InetAddress.getLoopbackAddress(), broker.port("stomp")))) {
            client.write("CONNECT", new byte[0], "accept-version:2.0");
            assertThat(client.expect("ERROR").headers()).containsEntry("version", "1.0,1.1,1.2");
        }
    }
}
