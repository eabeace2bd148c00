package io.crossdock.amqp.v10;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import io.crossdock.amqp.TestBroker;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.qpid.protonj2.client.Client;
import org.apache.qpid.protonj2.client.Connection;
import org.apache.qpid.protonj2.client.Delivery;
import org.apache.qpid.protonj2.client.DeliveryState;
import org.apache.qpid.protonj2.client.Message;
import org.apache.qpid.protonj2.client.Receiver;
import org.apache.qpid.protonj2.client.ReceiverOptions;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnknownDescribedType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The addresses of RabbitMQ and ActiveMQ mean here what they mean there, or are refused. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AddressesTest {
    private TestBroker broker;
    private Client client;
    private Connection connection;
    private Channel rabbit;

    @BeforeAll
    void start(@TempDir Path data) throws Exception {
        broker = new TestBroker(data);
        client = Client.create();
        connection = client.connect("127.0.0.1", broker.port());
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost("127.0.0.1");
        factory.setPort(broker.port());
        rabbit = factory.newConnection().createChannel();
        rabbit.confirmSelect();
        rabbit.exchangeDeclare("x", "direct");
        rabbit.queueDeclare("a/q", true, false, false, null);
        rabbit.queueBind("a/q", "x", "k");
        rabbit.queueBind("a/q", "amq.topic", "t.#");
    }

    @AfterAll
    void stop() {
        rabbit.getConnection().abort();
        client.close();
        broker.close();
    }

    @ParameterizedTest
    @CsvSource({
        "/exchange/x/k, other",
        "/exchange/x, k",
        "/topic/t.1,",
        "/exchange/amq.topic/t.1,",
        "/amq/queue/a%2Fq,",
        "/queue/a%2Fq,",
        "/queue, a/q"
    })
    void rabbitMqsOlderTargetsAreDelivered(String address, String subject) throws Exception {
        connection
                .openSender(address)
                .send(Message.create("link").subject(subject))
                .awaitAccepted();
        connection.send(Message.create("relay").subject(subject).to(address)).awaitAccepted();

        assertThat(rabbit.queuePurge("a/q").getMessageCount()).isEqualTo(2);
        assertThat(broker.queueNames()).doesNotContain(address);
    }

    @ParameterizedTest
    @CsvSource({"/exchange/x/own, x, own", "/topic/own.*, amq.topic, own.1", "/amq/queue/a%2Fq, x, k"})
    void rabbitMqsOlderSourcesReceive(String address, String exchange, String key) throws Exception {
        try (Receiver receiver = connection.openReceiver(address).openFuture().get()) {
            rabbit.basicPublish(exchange, key, null, "hello".getBytes(java.nio.charset.StandardCharsets.UTF_8));
            assertThat(next(receiver).message().body()).isEqualTo("hello");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "/exchanges/x/none, RELEASED",
        "/exchange/x/none, RELEASED",
        "/exchanges/amq.topic/none, RELEASED",
        "/topic/none, RELEASED",
        "/queue, RELEASED",
        "topic://none, ACCEPTED"
    })
    void whatAnExchangeRoutesNowhereIsReleased(String address, DeliveryState.Type outcome) throws Exception {
        assertThat(connection
                        .openSender(address)
                        .send(Message.create("a"))
                        .awaitSettlement()
                        .remoteState()
                        .getType())
                .isEqualTo(outcome);
        assertThat(connection
                        .send(Message.create("a").to(address))
                        .awaitSettlement()
                        .remoteState()
                        .getType())
                .isEqualTo(outcome);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /amq/queue/absent             | no queue
            /exchange/absent/k            | absent
            /exchange/x/a/b               | %2F
            /temp-queue/r                 | must be
            /other/q                      | unknown form
            temp-queue://q                | unknown form
            amqps://host/q                | unknown form
            queue://queue://q             | unknown form
            address::queue                | Artemis
            q?consumer.exclusive=true     | options
            q; {create: always}           | options
            amq.direct/key                | Qpid
            topic://ActiveMQ.Advisory.Queue | not served
            'q '                          | space
            """)
    void anAddressThatIsNotUnderstoodIsRefusedAndCreatesNothing(String address, String cause) {
        List<String> before = lasting();
        assertThatThrownBy(() -> connection.openSender(address).openFuture().get())
                .hasMessageContaining(cause);
        assertThatThrownBy(() -> connection.openReceiver(address).openFuture().get())
                .hasMessageContaining(cause);
        assertThat(lasting()).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /exchange/x/old | queue:///exchange/x/old
            /topic/old      | /queues/%2Ftopic%2Fold
            old::queue      | old::queue
            old,list        | old,list
            old.*           | old.*
            """)
    void aQueueThatHasSuchANameAlreadyCanBeDrained(String name, String address) throws Exception {
        rabbit.queueDeclare(name, true, false, false, null);
        connection.openSender(address).send(Message.create("kept")).awaitAccepted();
        assertThat(broker.status(name).messages()).isEqualTo(1);
        assertThat(next(connection.openReceiver(address)).message().body()).isEqualTo("kept");
    }

    @Test
    void aVirtualTopicsQueueGetsTheTopic() throws Exception {
        Receiver first = connection
                .openReceiver("Consumer.A.VirtualTopic.X")
                .openFuture()
                .get();
        Receiver second = connection
                .openReceiver("queue://Consumer.B.VirtualTopic.>")
                .openFuture()
                .get();
        connection
                .openSender("topic://VirtualTopic.X")
                .send(Message.create("copy"))
                .awaitAccepted();
        assertThat(List.of(next(first).message().body(), next(second).message().body()))
                .containsExactly("copy", "copy");
    }

    @Test
    void activeMqsDeadLetterQueueIsOurs() throws Exception {
        connection.openSender("failing").send(Message.create("bad")).awaitAccepted();
        next(connection.openReceiver("failing", new ReceiverOptions().autoAccept(false)))
                .reject("app:bad", "no");
        assertThat(next(connection.openReceiver("ActiveMQ.DLQ")).message().body())
                .isEqualTo("bad");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            c | c.1,queue://c.2
            w | w.*
            """)
    void aCompositeReachesEachPartAndOneReceiverReadsThemInOrder(String prefix, String source) throws Exception {
        Receiver receiver = connection
                .openReceiver(source, new ReceiverOptions().creditWindow(3))
                .openFuture()
                .get();
        Receiver topic =
                connection.openReceiver("topic://" + prefix).openFuture().get();
        var sender = connection.openSender("P.1, P.2,topic://P".replace("P", prefix));
        List<Integer> sent = IntStream.range(0, 20).boxed().toList();
        for (int number : sent) {
            sender.send(Message.create(number));
        }

        List<Object> received = new ArrayList<>();
        while (received.size() < 2 * sent.size()) {
            received.add(next(receiver).message().body());
        }
        assertThat(received.stream().distinct()).containsExactlyElementsOf(sent);
        assertThat(received).allMatch(number -> Collections.frequency(received, number) == 2);
        assertThat(next(topic).message().body()).isEqualTo(0);
        broker.awaitDepth(prefix + ".1", 0);
        broker.awaitDepth(prefix + ".2", 0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            topic://f,g      | topic://g
            topic://h        | topic://f,h
            topic://geo/1\\,2 | topic://geo/1,2
            topic://i\\,j     | /topic/i,j
            """)
    void aCommaListsTopicsUnlessItIsEscapedOrAmongSlashes(String target, String source) throws Exception {
        Receiver receiver = connection.openReceiver(source).openFuture().get();
        connection.openSender(target).send(Message.create("a")).awaitAccepted();
        assertThat(next(receiver).message().body()).isEqualTo("a");
    }

    @Test
    void whatAReceiverOfSeveralQueuesHadNoCreditForGoesBackUntried() throws Exception {
        connection.openSender("m.1,m.2").send(Message.create("a")).awaitAccepted();
        try (Receiver receiver = connection.openReceiver("m.1,m.2", new ReceiverOptions().creditWindow(0))) {
            next(receiver.addCredit(1));
        }
        assertThat(next(connection.openReceiver("m.>")).message().deliveryCount())
                .isZero();
    }

    @Test
    void aStreamsNameIsTheStream() throws Exception {
        rabbit.queueDeclare("s", true, false, false, Map.of("x-queue-type", "stream"));
        rabbit.queueBind("s", "x", "s");
        Receiver fromNext = connection.openReceiver("s").openFuture().get();
        rabbit.basicPublish(
                "x", "s", new AMQP.BasicProperties(), "a".getBytes(java.nio.charset.StandardCharsets.UTF_8));
        rabbit.waitForConfirmsOrDie();
        connection.openSender("/queues/s").send(Message.create("b")).awaitAccepted();
        connection.openSender("s").send(Message.create("c")).awaitAccepted();

        Message<Object> first = next(fromNext).message();
        assertThat(List.of(
                        first.body(),
                        first.annotation("x-stream-offset"),
                        first.annotation("x-exchange"),
                        first.annotation("x-routing-key")))
                .containsExactly("a", 0L, "x", "s");
        for (var start : Map.of("first", "a", 1L, "b", "last", "c", "1h", "a", Date.from(Instant.ofEpochMilli(1)), "a")
                .entrySet()) {
            assertThat(next(readStream(start.getKey())).message().body())
                    .as("%s", start.getKey())
                    .isEqualTo(start.getValue());
        }
        assertThatThrownBy(() -> readStream("soon")).hasMessageContaining("stream-offset-spec");
        assertThat(broker.queueNames()).doesNotContain("s");
    }

    private Receiver readStream(Object offset) throws Exception {
        ReceiverOptions options = new ReceiverOptions();
        options.sourceOptions()
                .filters(Map.of(
                        "offset", new UnknownDescribedType(Symbol.valueOf("rabbitmq:stream-offset-spec"), offset)));
        return connection.openReceiver("/queues/s", options).openFuture().get();
    }

    private List<String> lasting() {
        return broker.queueNames().stream()
                .filter(name -> !name.startsWith("$"))
                .toList();
    }

    private static Delivery next(Receiver receiver) throws Exception {
        return receiver.receive(BrokerFixture.PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
    }
}
