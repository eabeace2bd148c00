package io.crossdock.core.engine.resident;

import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the queues that take one message a slice at a time, and notes the subscriptions that come meanwhile, until it is closed. */
public final class SlicedMatch {
    private final Topic topic;
    private final Message message;
    private final @Nullable Client publisher;
    private final Iterator<SubscriptionIndex.Member> left;
    private final SubscriptionIndex since = new SubscriptionIndex();
    private final List<SlicedMatch> open;

    SlicedMatch(
            SubscriptionIndex index, List<SlicedMatch> open, Topic topic, Message message, @Nullable Client publisher) {
        this.topic = topic;
        this.message = message;
        this.publisher = publisher;
        this.open = open;
        left = index.snapshot(topic);
        open.add(this);
    }

    /** Looks at so many of the subscriptions that there were at its start, and returns whether any are left. */
    public boolean next(int limit, Consumer<Resident> taker) {
        for (int i = 0; i < limit && left.hasNext(); i++) {
            SubscriptionIndex.offer(left.next(), message, publisher, taker);
        }
        return left.hasNext();
    }

    void subscribed(Resident resident, Subscription subscription) {
        since.add(resident, subscription);
    }

    /** Gives the queues that take the message by a subscription that was made after its start. */
    public void latecomers(Consumer<Resident> taker) {
        since.match(topic, message, publisher, taker);
    }

    public void close() {
        open.remove(this);
    }
}
