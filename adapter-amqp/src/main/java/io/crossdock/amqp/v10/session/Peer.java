package io.crossdock.amqp.v10.session;

import io.crossdock.api.Limits;
import io.crossdock.api.Session;
import io.crossdock.api.kit.JmsTemporaries;

/**
 * What the links of one connection share.
 *
 * @param jms whether the client is Qpid JMS
 */
record Peer(
        Shared shared,
        AmqpConnection connection,
        Session broker,
        boolean jms,
        Intake intake,
        Transactions transactions,
        JmsTemporaries temporaryNodes) {

    Peer(Shared shared, AmqpConnection connection, Session broker, boolean jms) {
        this(
                shared,
                connection,
                broker,
                jms,
                new Intake(shared.host().limits(), broker.memory(), connection::updateReading),
                new Transactions(broker),
                new JmsTemporaries(broker));
    }

    Limits limits() {
        return shared.host().limits();
    }
}
