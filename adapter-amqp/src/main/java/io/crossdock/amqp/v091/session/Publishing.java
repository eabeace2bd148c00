package io.crossdock.amqp.v091.session;

import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Address;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A channel's publishes and their confirms. All that are confirmed in one turn share one {@code basic.ack}. */
final class Publishing implements Confirmation {
    private final Channel channel;
    private final Runnable flush = this::flushConfirms;
    private Address.@Nullable Exchange lastAddress;
    private String lastExchange = "";
    private String lastKey = "";
    private boolean confirms;

    /** Core confirms in order, so the number of a publish is the count of outcomes. */
    private long confirmed;

    private long acknowledged;

    Publishing(Channel channel) {
        this.channel = channel;
    }

    Future<Void> selectConfirms() {
        if (channel.transaction != null) {
            throw ReplyCode.PRECONDITION_FAILED.error("cannot switch from tx to confirm mode");
        }
        confirms = true;
        return Future.succeededFuture();
    }

    Future<Void> selectTransactions() {
        if (confirms) {
            throw ReplyCode.PRECONDITION_FAILED.error("cannot switch from confirm to tx mode");
        }
        if (channel.transaction == null) {
            channel.transaction = new ChannelTransaction(channel);
        }
        return Future.succeededFuture();
    }

    void publish(Publication publication) {
        publication.admit();
        Address.Exchange address = address(publication);
        if (channel.transaction != null) {
            channel.transaction.publish(publication, address);
            return;
        }
        Message message = publication.toMessage(address);
        channel.storing();
        channel.session.publish(
                message,
                !publication.mandatory
                        ? this
                        : outcome -> {
                            if (outcome instanceof Outcome.Accepted accepted && !accepted.routed()) {
                                publication.sendBack();
                            }
                            confirmed(outcome);
                        });
    }

    /** A bad address is refused now, so that nothing after it is published. */
    private Address.Exchange address(Publication publication) {
        List<String> otherKeys = publication.otherKeys();
        Address.Exchange address = lastAddress;
        if (address == null
                || !publication.key.equals(lastKey)
                || !publication.exchange.equals(lastExchange)
                || !otherKeys.equals(address.otherKeys())) {
            address = VirtualHost.target(publication.exchange, publication.key, otherKeys);
            ExchangeMethods.require(channel.session, channel.host, publication.exchange);
            channel.session.checkPublish(address);
            lastAddress = address;
            lastExchange = publication.exchange;
            lastKey = publication.key;
        }
        return address;
    }

    @Override
    public void confirmed(Outcome outcome) {
        if (outcome instanceof Refusal refusal) {
            refused(refusal);
        } else if (confirms && confirmed++ == acknowledged) {
            channel.session.loop().execute(flush);
        }
        channel.stored();
    }

    /** Without confirms, a full queue drops the message silently, as RabbitMQ's does. */
    private void refused(Refusal refusal) {
        Reason reason = refusal.reason();
        if (confirms && (reason == Reason.FULL || reason == Reason.BUSY || reason == Reason.UNAVAILABLE)) {
            flushConfirms();
            acknowledged = ++confirmed;
            channel.send(MethodType.BASIC_NACK.with(confirmed, false, false));
        } else if (reason != Reason.FULL) {
            channel.fail(refusal, MethodType.BASIC_PUBLISH);
        }
    }

    void flushConfirms() {
        if (confirmed > acknowledged) {
            boolean multiple = confirmed - acknowledged > 1;
            acknowledged = confirmed;
            channel.send(MethodType.BASIC_ACK.with(confirmed, multiple));
        }
    }
}
