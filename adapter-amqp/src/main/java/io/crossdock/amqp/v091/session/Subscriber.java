package io.crossdock.amqp.v091.session;

import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.kit.CreditWindow;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The consumer behind a {@code basic.consume} or a {@code basic.get}. It outlives its cancellation until all that it
 * delivered is settled.
 */
final class Subscriber implements Receiver {
    /** The credit that is kept outstanding when there is no prefetch limit. */
    private static final int UNLIMITED_CREDIT = 4_096;

    /** Null for a get, which no prefetch limit counts. */
    final @Nullable String tag;

    /** The queue's name in core. */
    final String queue;

    final boolean noAck;

    final CreditWindow window;

    private final Channel channel;
    private final int prefetch;
    private final BiConsumer<Delivery, Message> sink;

    Subscriber(Channel channel, String tag, String queue, boolean noAck, int prefetch) {
        this.channel = channel;
        this.tag = tag;
        this.queue = queue;
        this.noAck = noAck;
        this.prefetch = noAck ? 0 : prefetch;
        this.sink = (delivery, message) -> channel.deliveries.offer(this, delivery, message);
        window = new CreditWindow(channel.session, this, channel.deliveries::isBackedUp);
    }

    Subscriber(Channel channel, String queue, boolean noAck, BiConsumer<Delivery, Message> sink) {
        this.channel = channel;
        this.tag = null;
        this.queue = queue;
        this.noAck = noAck;
        this.prefetch = 0;
        this.sink = sink;
        window = new CreditWindow(channel.session, this);
    }

    @Override
    public void deliver(Delivery delivery, Message message) {

        sink.accept(delivery, message);
    }

    @Override
    public void ended(Refusal why) {
        channel.consuming.ended(this);
    }

    /** Grants what its own limit and the channel's allow. */
    void topUp(int channelLimit) {
        window.updatePause();
        if (prefetch == 0 && channelLimit == 0) {
            window.stream(UNLIMITED_CREDIT);
        } else {
            boolean both = prefetch != 0 && channelLimit != 0;
            window.fill(both ? Math.min(prefetch, channelLimit) : Math.max(prefetch, channelLimit));
        }
    }
}
