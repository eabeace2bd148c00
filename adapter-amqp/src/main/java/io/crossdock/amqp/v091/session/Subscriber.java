package io.crossdock.amqp.v091.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.vertx.core.Future;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One consumer of core's, for a {@code basic.consume} or a {@code basic.get}. It outlives its cancellation until all that
 * it delivered is settled.
 */
final class Subscriber implements Receiver {
    /** The credit that is kept outstanding when there is no prefetch limit. */
    private static final int UNLIMITED_CREDIT = 4_096;

    /** Null for a get, which no prefetch limit counts. */
    final @Nullable String tag;

    /** The queue's name in core. */
    final String queue;

    final boolean noAck;

    /** Deliveries that have come from core and are neither settled nor given back. */
    int outstanding;

    private final Channel channel;
    private final int prefetch;
    private final BiConsumer<Delivery, Message> sink;
    private @Nullable Consumer consumer;
    private long credit;
    private boolean revoking;
    private boolean cancelled;

    Subscriber(Channel channel, String tag, String queue, boolean noAck, int prefetch) {
        this.channel = channel;
        this.tag = tag;
        this.queue = queue;
        this.noAck = noAck;
        this.prefetch = noAck ? 0 : prefetch;
        this.sink = (delivery, message) -> channel.deliveries.offer(this, delivery, message);
    }

    Subscriber(Channel channel, String queue, boolean noAck, BiConsumer<Delivery, Message> sink) {
        this.channel = channel;
        this.tag = null;
        this.queue = queue;
        this.noAck = noAck;
        this.prefetch = 0;
        this.sink = sink;
    }

    void attach(Consumer attached) {
        consumer = attached;
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        credit--;
        outstanding++;
        sink.accept(delivery, message);
    }

    @Override
    public void ended(Refusal why) {
        channel.consuming.ended(this);
    }

    /** Grants what its own limit and the channel's allow. */
    void topUp(int channelLimit, boolean paused) {
        if (consumer == null || cancelled || revoking) {
            return;
        }
        consumer.pause(paused);
        int limit = prefetch == 0 || channelLimit == 0
                ? Math.max(prefetch, channelLimit)
                : Math.min(prefetch, channelLimit);
        long more = limit > 0
                ? limit - outstanding - credit
                : credit < UNLIMITED_CREDIT / 2 ? UNLIMITED_CREDIT - credit : 0;
        if (more > 0) {
            credit += more;
            consumer.grant(more);
        }
    }

    Future<Void> revoke() {
        revoking = true;
        return requireNonNull(consumer).revoke().andThen(done -> {
            revoking = false;
            credit = 0;
        });
    }

    Future<Void> cancel() {
        cancelled = true;
        if (consumer == null) {
            return Future.succeededFuture();
        }
        return outstanding == 0 ? consumer.close(Settlement.RELEASE) : consumer.cancel();
    }

    void settled() {
        if (--outstanding == 0 && cancelled) {
            cancel();
        }
    }
}
