package io.crossdock.amqp.v10;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.amqp.TestBroker;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.qpid.protonj2.client.Client;
import org.apache.qpid.protonj2.client.Connection;
import org.apache.qpid.protonj2.client.Delivery;
import org.apache.qpid.protonj2.client.DeliveryMode;
import org.apache.qpid.protonj2.client.Message;
import org.apache.qpid.protonj2.client.Receiver;
import org.apache.qpid.protonj2.client.ReceiverOptions;
import org.apache.qpid.protonj2.client.Sender;
import org.apache.qpid.protonj2.client.SenderOptions;
import org.apache.qpid.protonj2.client.Session;
import org.apache.qpid.protonj2.client.SessionOptions;
import org.apache.qpid.protonj2.client.exceptions.ClientException;
import org.apache.qpid.protonj2.client.exceptions.ClientLinkRemotelyClosedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a plain AMQP 1.0 application sees, through protonj2's client. */
class ProtonClientTest extends BrokerFixture {
    private Connection connect() throws ClientException {
        return closing(Client.create()).connect("127.0.0.1", broker.port());
    }

    private static Delivery next(Receiver receiver) throws ClientException {
        return receiver.receive(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
    }

    private static Receiver attached(Receiver receiver) throws Exception {
        return receiver.openFuture().get();
    }

    private static ReceiverOptions manual() {
        return new ReceiverOptions().autoAccept(false);
    }

    @Test
    void aBareNameIsAQueueWhoeverComesFirst() throws Exception {
        Connection connection = connect();
        connection.openSender("first").send(Message.create("a")).awaitAccepted();
        assertThat(next(connection.openReceiver("first")).message().body()).isEqualTo("a");
        Receiver early = attached(connection.openReceiver("second"));
        connection.openSender("second").send(Message.create("b"));
        assertThat(next(early).message().body()).isEqualTo("b");
    }

    @ParameterizedTest
    @CsvSource({
        "queue://a b, /queues/a%20b",
        "topic://a.b, topic://a/+",
        "/exchanges/amq.topic/a.b, topic://#",
        "log://sales, $log/sales;from=earliest"
    })
    void theRelayReachesEveryKindOfAddress(String to, String from) throws Exception {
        Connection connection = connect();
        Receiver receiver = attached(connection.openReceiver(from));
        connection.send(Message.create("hello").to(to)).awaitAccepted();
        assertThat(next(receiver).message().body()).isEqualTo("hello");
    }

    @Test
    void eachOutcomeHasItsEffect() throws Exception {
        Connection connection = connect();
        connection.openSender("q").send(Message.create("a").property("kept", 1));
        Receiver receiver = connection.openReceiver("q", manual());
        next(receiver).release();
        Delivery released = next(receiver);
        assertThat(released.message().deliveryCount()).isZero();
        released.modified(true, false);
        Delivery failed = next(receiver);
        assertThat(failed.message().deliveryCount()).isEqualTo(1);
        failed.modified(true, true);
        Delivery elsewhere = next(connection.openReceiver("q", manual()));
        assertThat(elsewhere.message().deliveryCount()).isEqualTo(2);
        elsewhere.reject("app:bad-order", "no such customer");

        Message<Object> dead = next(connection.openReceiver("dead-letters")).message();
        assertThat(dead.annotation("x-opt-deadLetterQueue")).isEqualTo("q");
        assertThat(dead.annotation("x-opt-deadLetterDetail")).isEqualTo("app:bad-order: no such customer");
        assertThat(dead.toAdvancedMessage().applicationProperties().getValue()).isEqualTo(Map.of("kept", 1));
    }

    @Test
    void presettledDeliveriesNeedNoAnswer() throws Exception {
        Connection connection = connect();
        connection
                .openSender("q", new SenderOptions().deliveryMode(DeliveryMode.AT_MOST_ONCE))
                .send(Message.create("a"));
        Delivery delivery = next(connection.openReceiver("q", manual().deliveryMode(DeliveryMode.AT_MOST_ONCE)));
        assertThat(delivery.remoteSettled()).isTrue();
        broker.awaitDepth("q", 0);
    }

    @Test
    void aDynamicQueueLastsAsLongAsItsLink() throws Exception {
        Receiver replies = attached(connect().openDynamicReceiver());
        connect().openSender(replies.address()).send(Message.create("reply"));
        assertThat(next(replies).message().body()).isEqualTo("reply");
        replies.close();
        assertThat(broker.queueNames()).isEmpty();
    }

    @Test
    void anExclusiveConsumerKeepsOthersOut() throws Exception {
        ReceiverOptions exclusive = new ReceiverOptions();
        exclusive.sourceOptions().capabilities("exclusive");
        Connection connection = connect();
        attached(connection.openReceiver("q", exclusive));
        assertThatThrownBy(() -> attached(connection.openReceiver("q"))).hasMessageContaining("amqp:resource-locked");
    }

    @Test
    void deletingAQueueClosesItsLinks() throws Exception {
        Receiver receiver = attached(connect().openReceiver("q"));
        broker.call(session -> session.queues().delete("q"));
        TestBroker.until(() -> {
            try {
                receiver.tryReceive();
                return false;
            } catch (ClientLinkRemotelyClosedException e) {
                return e.getErrorCondition().condition().equals("amqp:resource-deleted");
            }
        });
    }

    @Test
    void manyMessagesKeepTheirOrderThroughSmallWindows() throws Exception {
        Connection connection = connect();
        Session narrow = connection.openSession(new SessionOptions().incomingCapacity(3 * 65_536));
        Receiver receiver = narrow.openReceiver("q", new ReceiverOptions().creditWindow(50));
        Sender sender = connect().openSender("q");
        for (int i = 0; i < 2_500; i++) {
            sender.send(Message.create(new byte[i % 100 == 0 ? 70_000 : 10]).property("n", i));
        }
        for (int i = 0; i < 2_500; i++) {
            assertThat(next(receiver).message().property("n")).isEqualTo(i);
        }
        broker.awaitDepth("q", 0);
    }

    @Test
    void aLostConnectionRollsBackItsTransaction() throws Exception {
        Connection connection = connect();
        connection.openSender("in").send(Message.create("a")).awaitAccepted();
        Session session = connection.openSession();
        Receiver receiver = session.openReceiver("in");
        session.beginTransaction();
        next(receiver);
        session.openSender("in").send(Message.create("never")).awaitSettlement();
        connection.close();
        assertThat(broker.status("in").messages()).isEqualTo(1);
        assertThat(next(connect().openReceiver("in")).message().deliveryCount()).isEqualTo(1);
    }
}
