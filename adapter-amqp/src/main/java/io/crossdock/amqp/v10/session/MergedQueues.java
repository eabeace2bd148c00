package io.crossdock.amqp.v10.session;

import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads several queues as one consumer, for a composite or a wildcard. Each queue is offered all the credit, since none can tell
 * which has messages. What then arrives beyond the credit waits here, and while it does the queues are paused.
 */
final class MergedQueues implements Consumer {
    private record Held(Part from, Delivery delivery, Message message) {}

    private final class Part implements Receiver {
        final String queue;
        final boolean named;

        @Nullable
        Consumer consumer;

        /** Credit that it has not used, and deliveries that wait. */
        long offered;

        Part(String queue, boolean named) {
            this.queue = queue;
            this.named = named;
        }

        @Override
        public void deliver(Delivery delivery, Message message) {
            held.add(new Held(this, delivery, message));
            flow();
        }

        @Override
        public void ended(Refusal why) {
            parts.remove(queue, this);
            if (named) {
                receiver.ended(why);
            }
        }
    }

    private final Queues queues;
    private final ConsumerOptions options;
    private final Receiver receiver;
    private final Map<String, Part> parts = new LinkedHashMap<>();
    private final ArrayDeque<Held> held = new ArrayDeque<>();
    private final List<Runnable> watches = new ArrayList<>();
    private long credit;
    private boolean paused;
    private boolean droppingCredit;
    private boolean flowing;
    private boolean ended;

    MergedQueues(Queues queues, ConsumerOptions options, Receiver receiver) {
        this.queues = queues;
        this.options = options;
        this.receiver = receiver;
    }

    Future<Void> add(String queue) {
        return add(queue, true);
    }

    /** Later queues count too. It passes over one that the user may not read, that is exclusive, or that has just gone. */
    Future<Void> addMatching(Predicate<String> pattern) {
        watches.add(queues.watch(pattern, (queue, exists) -> {
            if (exists) {
                add(queue, false).otherwiseEmpty();
            }
        }));
        return Futures.settled(queues.list().stream()
                .map(QueueSpec::name)
                .filter(pattern)
                .map(queue -> add(queue, false))
                .toList());
    }

    private Future<Void> add(String queue, boolean named) {
        Part part = new Part(queue, named);
        if (ended || parts.putIfAbsent(queue, part) != null) {
            return Future.succeededFuture();
        }
        return queues.consume(queue, options.withCreate(named), part)
                .onFailure(refused -> parts.remove(queue, part))
                .compose(consumer -> {
                    if (ended) {
                        return consumer.close(Settlement.RELEASE);
                    }
                    part.consumer = consumer;
                    flow();
                    return Future.succeededFuture();
                });
    }

    @Override
    public void grant(long more) {
        credit += more;
        flow();
    }

    /** The receiver may grant credit from within a delivery. */
    private void flow() {
        if (flowing || ended) {
            return;
        }
        flowing = true;
        while (credit > 0 && !held.isEmpty()) {
            Held next = held.remove();
            credit--;
            next.from().offered--;
            receiver.deliver(next.delivery(), next.message());
        }
        flowing = false;
        for (Part part : parts.values()) {
            if (part.consumer != null) {
                part.consumer.pause(paused || !held.isEmpty());
                if (!droppingCredit && part.offered < credit) {
                    part.consumer.grant(credit - part.offered);
                    part.offered = credit;
                }
            }
        }
    }

    @Override
    public Future<Void> drain() {
        return dropCredit(Consumer::drain);
    }

    @Override
    public Future<Void> revoke() {
        return dropCredit(Consumer::revoke);
    }

    private Future<Void> dropCredit(Function<Consumer, Future<Void>> drop) {
        droppingCredit = true;
        return onEach(drop).andThen(dropped -> {
            credit = 0;
            droppingCredit = false;
            releaseHeld();
            parts.values().forEach(part -> part.offered = 0);
        });
    }

    @Override
    public void pause(boolean value) {
        paused = value;
        flow();
    }

    @Override
    public Future<Void> cancel() {
        return end(Consumer::cancel);
    }

    @Override
    public Future<Void> close(Settlement unsettled) {
        return end(consumer -> consumer.close(unsettled));
    }

    /** The credit goes first, or what is released would come straight back. */
    private Future<Void> end(Function<Consumer, Future<Void>> how) {
        ended = true;
        watches.forEach(Runnable::run);
        watches.clear();
        Future<Void> cancelled = onEach(Consumer::cancel);
        releaseHeld();
        return Futures.settled(List.of(cancelled, onEach(how)));
    }

    private void releaseHeld() {
        held.forEach(surplus -> surplus.delivery().settle(Settlement.RELEASE));
        held.clear();
    }

    private Future<Void> onEach(Function<Consumer, Future<Void>> action) {
        return Futures.settled(List.copyOf(parts.values()).stream()
                .flatMap(part -> Stream.ofNullable(part.consumer))
                .map(action)
                .toList());
    }
}
