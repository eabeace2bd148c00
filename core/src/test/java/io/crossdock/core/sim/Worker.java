package io.crossdock.core.sim;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A consumer that remembers what it got. */
public final class Worker implements Receiver {
    public final List<Delivery> deliveries = new ArrayList<>();
    public final List<Message> messages = new ArrayList<>();
    private final SimulatedNode node;
    public Consumer consumer;
    public Refusal ended;
    public boolean browsed;

    /** If set, each delivery is settled so at once, and its credit renewed. */
    public Function<String, Settlement> automatic;

    public Worker(SimulatedNode node) {
        this.node = node;
    }

    Worker start(Consumer opened, long credit) {
        consumer = opened;
        return grant(credit);
    }

    public Worker grant(long credit) {
        consumer.grant(credit);
        node.settle();
        return this;
    }

    public Worker always(Settlement settlement) {
        automatic = body -> settlement;
        return this;
    }

    public List<String> received() {
        node.settle();
        return messages.stream().map(SimulatedNode::body).toList();
    }

    /** The latest delivery of a message. */
    public Delivery delivery(String body) {
        return deliveries.get(received().lastIndexOf(body));
    }

    public void settle(String body, Settlement settlement) {
        delivery(body).settle(settlement);
        node.settle();
    }

    public void close(Settlement unsettled) {
        node.await(consumer.close(unsettled));
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        deliveries.add(delivery);
        messages.add(message);
        if (automatic != null) {
            delivery.settle(automatic.apply(SimulatedNode.body(message)));
            consumer.grant(1);
        }
    }

    @Override
    public void ended(Refusal why) {
        ended = why;
    }

    @Override
    public void browsed() {
        browsed = true;
    }
}
