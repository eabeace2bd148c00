package io.crossdock.amqp.v091.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.message.Amqp091Mapping;
import io.crossdock.amqp.v091.message.Outbound;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A channel's delivery tags and prefetch limits. Core's credit is per consumer, so under a limit for the whole channel
 * each consumer may be handed that many, and those over the limit are held here in order of arrival.
 */
final class Deliveries {
    private static final Settlement REJECT = Settlement.reject("");

    private record Held(Subscriber subscriber, Delivery delivery, Message message, Memory.Charge charge) {}

    private final Channel channel;
    private final TreeMap<Long, Unacked> unacked = new TreeMap<>();
    private final ArrayDeque<Held> held = new ArrayDeque<>(0);
    private final Runnable topUp = this::topUp;
    private long lastTag;
    private int channelLimit;
    private int counted;
    private boolean topUpDue;

    /** The prefetch of consumers that start from now on, or zero for no limit. */
    int prefetch;

    Deliveries(Channel channel) {
        this.channel = channel;
    }

    boolean isLimited() {
        return prefetch > 0 || channelLimit > 0;
    }

    Future<?> limit(Method qos) {
        if (qos.number("size") != 0) {
            throw ReplyCode.NOT_IMPLEMENTED.error("prefetch_size must be 0; limit by prefetch_count");
        }
        // Celery raises the limit of running consumers, and asks for a channel's limit only of brokers named RabbitMQ.
        if (!qos.flag("global") && !channel.owner.handshake.clientIs("py-amqp")) {
            prefetch = (int) qos.number("count");
            return Future.succeededFuture();
        }
        channelLimit = (int) qos.number("count");
        return Futures.forEach(channel.consuming.subscribers().stream(), subscriber -> subscriber.window.revoke())
                .andThen(revoked -> flow());
    }

    void offer(Subscriber subscriber, Delivery delivery, Message message) {
        if (held.isEmpty() && hasRoom()) {
            deliver(subscriber, delivery, message);
        } else {
            Memory.Charge charge = channel.owner.connection.memory().holdOutput(message, message.sizeBytes());
            held.add(new Held(subscriber, delivery, message, charge));
        }
        topUpSoon();
    }

    boolean isBackedUp() {
        return !channel.owner.connection.isWritable() || !held.isEmpty();
    }

    private boolean hasRoom() {
        return channelLimit == 0 || counted < channelLimit;
    }

    private void deliver(Subscriber subscriber, Delivery delivery, Message message) {
        Outbound content = render(subscriber, delivery, message);
        if (content != null) {
            long tag = track(subscriber, delivery);
            channel.send(
                    MethodType.BASIC_DELIVER.with(
                            requireNonNull(subscriber.tag),
                            tag,
                            delivery.redelivered(),
                            content.exchange(),
                            content.key()),
                    content);
        }
    }

    /** Null for a message that cannot be converted, which is dead-lettered with the reason. */
    @Nullable
    Outbound render(Subscriber subscriber, Delivery delivery, Message message) {
        try {
            long nowMillis = channel.session.loop().nowMillis();
            Outbound content = Outbound.of(message, delivery, channel.host, channel.owner.frames.frameMax, nowMillis);
            channel.owner.conversions.delivered(Amqp091Mapping.MAPPING, message);
            return content;
        } catch (Refusal unconvertible) {
            delivery.settle(Settlement.undeliverable(unconvertible.detail()));
            subscriber.window.release();
            return null;
        }
    }

    /** Gives a delivery its tag. */
    long track(Subscriber subscriber, Delivery delivery) {
        long tag = ++lastTag;
        if (subscriber.noAck) {
            delivery.settle(Settlement.ACCEPT);
            subscriber.window.release();
        } else {
            unacked.put(tag, new Unacked(tag, delivery, subscriber));
            counted += subscriber.tag == null ? 0 : 1;
        }
        return tag;
    }

    /** An ack, a nack or a reject. */
    void settle(Method method) {
        long tag = method.number("tag");
        boolean all = tag == 0 && method.flag("multiple");
        if (!all && !unacked.containsKey(tag)) {
            throw ReplyCode.PRECONDITION_FAILED.error("unknown delivery tag " + Long.toUnsignedString(tag));
        }
        Settlement settlement = method.type() == MethodType.BASIC_ACK
                ? Settlement.ACCEPT
                : method.flag("requeue") ? Settlement.FAIL : REJECT;
        Map<Long, Unacked> chosen = all ? unacked : unacked.subMap(method.flag("multiple") ? 0 : tag, true, tag, true);
        for (Iterator<Unacked> each = chosen.values().iterator(); each.hasNext(); ) {
            Unacked delivery = each.next();
            each.remove();
            if (channel.transaction != null) {
                channel.transaction.settle(delivery, settlement);
            } else {
                end(delivery, settlement);
            }
        }
        flow();
    }

    private void end(Unacked delivery, Settlement settlement) {
        if (settlement.kind() == Settlement.Kind.ACCEPT) {
            delivery.delivery().settle(settlement);
        } else {
            channel.storing();
            delivery.delivery()
                    .settleAndConfirm(settlement)
                    .onComplete(done -> channel.session.loop().execute(channel::stored));
        }
        settled(delivery);
    }

    /** Frees a delivery's place, once core has its settlement. */
    void settled(Unacked delivery) {
        counted -= delivery.subscriber().tag == null ? 0 : 1;
        delivery.subscriber().window.release();
    }

    void restore(Unacked delivery) {
        unacked.put(delivery.tag(), delivery);
    }

    Future<?> recover(Method recover) {
        if (!recover.flag("requeue")) {
            throw ReplyCode.NOT_IMPLEMENTED.error("requeue=false; recover with requeue=true");
        }
        return requeueAll().andThen(done -> flow());
    }

    Future<?> requeueAll() {
        // It is no failed attempt if the node is going.
        Settlement settlement = channel.owner.isSentAway() ? Settlement.REQUEUE : Settlement.FAIL;
        List<Future<Void>> returns = new ArrayList<>();
        for (Unacked delivery : unacked.values()) {
            returns.add(delivery.delivery().settleAndConfirm(settlement));
            settled(delivery);
        }
        unacked.clear();
        return Future.join(returns).otherwiseEmpty();
    }

    /** Gives back what a cancelled consumer was never sent. */
    void releaseHeld(Subscriber subscriber) {
        held.removeIf(waiting -> {
            boolean its = waiting.subscriber().equals(subscriber);
            if (its) {
                waiting.charge().release();
                waiting.delivery().settle(Settlement.RELEASE);
                subscriber.window.release();
            }
            return its;
        });
    }

    /** Sends what now has room, and asks for more. */
    void flow() {
        while (!held.isEmpty() && hasRoom()) {
            Held next = held.remove();
            deliver(next.subscriber(), next.delivery(), next.message());
            next.charge().release();
        }
        topUpSoon();
    }

    /** Grants credit once a turn, however many deliveries were settled. */
    private void topUpSoon() {
        if (!topUpDue) {
            topUpDue = true;
            channel.session.loop().execute(topUp);
        }
    }

    private void topUp() {
        topUpDue = false;

        for (Subscriber subscriber : List.copyOf(channel.consuming.subscribers())) {
            subscriber.topUp(channelLimit);
        }
    }
}
