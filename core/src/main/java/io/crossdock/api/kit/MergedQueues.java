package io.crossdock.api.kit;

import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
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

/**
 * Reads several queues as one consumer. Each queue is offered all the credit, since it is not known which have messages.
 * Deliveries beyond the credit wait here, and the queues are paused while any do.
 */
final class MergedQueues implements Consumer {
    private record Surplus(CreditWindow from, Delivery delivery, Message message) {}

    private final class Part implements Receiver {
        final CreditWindow window = new CreditWindow(session, this, () -> paused || !surplus.isEmpty());
        final String queue;
        final boolean named;

        Part(String queue, boolean named) {
            this.queue = queue;
            this.named = named;
        }

        @Override
        public void deliver(Delivery delivery, Message message) {
            surplus.add(new Surplus(window, delivery, message));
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

    private final Session session;
    private final ConsumerOptions options;
    private final Receiver receiver;
    private final Map<String, Part> parts = new LinkedHashMap<>();
    private final ArrayDeque<Surplus> surplus = new ArrayDeque<>();
    private final List<Runnable> watches = new ArrayList<>();
    private long credit;
    private boolean paused;
    private boolean droppingCredit;
    private boolean flowing;
    private boolean ended;

    MergedQueues(Session session, ConsumerOptions options, Receiver receiver) {
        this.session = session;
        this.options = options;
        this.receiver = receiver;
    }

    /** A named queue that is refused fails the whole. A pattern skips one that is forbidden, exclusive or just deleted. */
    Future<Consumer> open(List<String> names, List<Predicate<String>> patterns) {
        Future<Void> opened = Futures.done();
        for (String name : names) {
            opened = opened.compose(earlier -> add(name, true))
                    .compose(added -> ActiveMqNames.bindVirtualTopic(name, session.queues()));
        }
        for (Predicate<String> pattern : patterns) {
            opened = opened.compose(earlier -> addMatching(pattern));
        }
        return opened.<Consumer>map(this)
                .recover(refused -> close(Settlement.RELEASE).transform(closed -> Future.failedFuture(refused)));
    }

    private Future<Void> addMatching(Predicate<String> pattern) {
        watches.add(session.queues().watch(pattern, (queue, exists) -> {
            if (exists) {
                add(queue, false).otherwiseEmpty();
            }
        }));
        Stream<String> matching =
                session.queues().list().stream().map(QueueSpec::name).filter(pattern);
        return Futures.forEach(matching, queue -> add(queue, false)).otherwiseEmpty();
    }

    private Future<Void> add(String queue, boolean named) {
        Part part = new Part(queue, named);
        if (ended || parts.putIfAbsent(queue, part) != null) {
            return Futures.done();
        }
        return part.window
                .open(ConsumerSource.queue(queue, options.withCreate(named)))
                .onFailure(refused -> parts.remove(queue, part))
                .onSuccess(opened -> flow());
    }

    @Override
    public void grant(long more) {
        credit += more;
        flow();
    }

    /** The receiver may grant credit from within a delivery, which calls this again. */
    private void flow() {
        if (flowing || ended) {
            return;
        }
        flowing = true;
        while (credit > 0 && !surplus.isEmpty()) {
            Surplus next = surplus.remove();
            credit--;
            next.from().release();
            receiver.deliver(next.delivery(), next.message());
        }
        flowing = false;
        for (Part part : parts.values()) {
            part.window.updatePause();
            part.window.fill(droppingCredit ? 0 : credit);
        }
    }

    @Override
    public Future<Void> drain() {
        return dropCredit(CreditWindow::drain);
    }

    @Override
    public Future<Void> revoke() {
        return dropCredit(CreditWindow::revoke);
    }

    private Future<Void> dropCredit(Function<CreditWindow, Future<Void>> drop) {
        droppingCredit = true;
        return onEach(drop).andThen(dropped -> {
            credit = 0;
            droppingCredit = false;
            releaseSurplus();
        });
    }

    @Override
    public void pause(boolean value) {
        paused = value;
        flow();
    }

    /** Deliveries stop first, or the surplus would come straight back. */
    @Override
    public Future<Void> cancel() {
        ended = true;
        watches.forEach(Runnable::run);
        watches.clear();
        Future<Void> cancelled = onEach(CreditWindow::cancel);
        releaseSurplus();
        return cancelled;
    }

    @Override
    public Future<Void> close(Settlement unsettled) {
        return Futures.settled(List.of(cancel(), onEach(window -> window.close(unsettled))));
    }

    private void releaseSurplus() {
        for (Surplus extra : surplus) {
            extra.delivery().settle(Settlement.RELEASE);
            extra.from().release();
        }
        surplus.clear();
    }

    private Future<Void> onEach(Function<CreditWindow, Future<Void>> action) {
        return Futures.settled(List.copyOf(parts.values()).stream()
                .map(part -> action.apply(part.window))
                .toList());
    }
}
