package io.crossdock.core.broker.transaction;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Topic;
import io.crossdock.api.Transaction;
import io.crossdock.core.broker.consume.LeasedDelivery;
import io.crossdock.core.broker.publish.Publisher;
import io.crossdock.core.broker.publish.Step;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.SessionState;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.trace.Spans;
import io.crossdock.core.engine.transaction.GroupCommit;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gathers a transaction in memory, and routes it when it commits or is prepared. */
public final class OpenTransaction implements Transaction, ClientSession.Resource {
    private static final int OVERHEAD_BYTES = 128;

    private record Settling(LeasedDelivery delivery, Settlement settlement) {}

    private record Handed(Message message, Consumer target) {}

    private final SessionTransactions transactions;
    private final Shards shards;
    private final ClientSession session;
    private final Publisher publisher;
    private final List<Message> messages = new ArrayList<>();
    private final List<Settling> settlings = new ArrayList<>();
    private final List<Handed> handed = new ArrayList<>(0);
    private final List<StateChange> changes = new ArrayList<>();
    private @Nullable Handler<Message> unmatched;
    private long sizeBytes;

    /** The true outcome, which may come long after the client was told that a shard is away. */
    private @Nullable Future<Outcome.Accepted> storing;

    private boolean keepsDeliveries;
    private boolean inGroup;
    private boolean ended;

    public OpenTransaction(
            SessionTransactions transactions, Shards shards, ClientSession session, Publisher publisher) {
        this.transactions = transactions;
        this.shards = shards;
        this.session = session;
        this.publisher = publisher;
    }

    @Override
    public void publish(Message sent) {
        requireOpen();
        Message message = publisher.router().admit(sent);
        if (message == null) {
            return;
        }
        session.limits().transaction(sizeBytes + message.sizeBytes() + OVERHEAD_BYTES);
        transactions.gather(message.sizeBytes() + OVERHEAD_BYTES);
        sizeBytes += message.sizeBytes() + OVERHEAD_BYTES;
        messages.add(message);
    }

    @Override
    public void settle(Delivery delivery, Settlement settlement) {
        requireOpen();
        if (delivery instanceof LeasedDelivery leased) {
            leased.enlist(keepsDeliveries);
            settlings.add(new Settling(leased, settlement));
        }
    }

    @Override
    public void handOver(Delivery delivery, Message message, Consumer target) {
        settle(delivery, Settlement.ACCEPT);
        handed.add(new Handed(message, target));
    }

    @Override
    public void keepDeliveriesOnFailure() {
        keepsDeliveries = true;
    }

    @Override
    public void onUnmatched(Handler<Message> handler) {
        unmatched = handler;
    }

    @Override
    public void change(StateChange change) {
        requireOpen();
        changes.add(SessionState.scoped(session.client(), change));
    }

    @Override
    public Future<Outcome.Accepted> commit() {
        return end(
                false,
                (work, routes) ->
                        answer(work, shards.commit(session.loop(), work).map(stored -> deliver(routes, stored))));
    }

    @Override
    public Future<Outcome.Accepted> commitInGroup() {
        if (messages.isEmpty() || !settlings.isEmpty()) {
            return commit();
        }
        inGroup = true;
        GroupCommit groups = transactions.groups();
        return end(
                false,
                (work, routes) -> answer(
                        work,
                        shards.gates()
                                .commit(
                                        session.loop(),
                                        work.byShard(),
                                        located -> groups.commit(Work.of(located), sizeBytes))
                                .map(stored -> deliver(routes, stored))));
    }

    /** While the outcome is open the session keeps its locks, since the next holder would read what may yet change. */
    private Future<Outcome.Accepted> answer(Work work, Future<Outcome.Accepted> outcome) {
        storing = outcome;
        return shards.unlessAway(session.loop(), work.byShard().keySet(), outcome)
                .andThen(told -> {
                    if (!outcome.isComplete()) {
                        ClientSession.Resource open = session.hold(outcome::mapEmpty);
                        outcome.onComplete(ended -> session.forget(open));
                    }
                });
    }

    private Outcome.Accepted deliver(List<Route> routes, Outcome.Accepted stored) {
        boolean routed = false;
        for (int i = 0; i < messages.size(); i++) {
            Route route = routes.get(i);
            routed |= publisher.deliverLive(messages.get(i), route).routed()
                    || route.isSurelyStored()
                    || (route.isStored() && stored.routed());
        }
        return new Outcome.Accepted(routed, stored.duplicate(), stored.partition(), stored.offset());
    }

    @Override
    public Future<Void> prepare(String branch) {
        BiFunction<Work, List<Route>, Future<Outcome.Accepted>> store = (work, routes) -> answer(
                work, transactions.onBranch(branch, () -> prepare(branch, work)).map(Outcome.Accepted.ROUTED));
        return end(true, store).mapEmpty();
    }

    /** A branch stays in memory until it is resolved. One that only receives is let through, since it drains queues. */
    private Future<Void> prepare(String branch, Work work) {
        Refusal full =
                messages.isEmpty() ? null : session.host().definitionMemory().checkNew("prepared branch", sizeBytes);
        return full != null
                ? Future.failedFuture(full)
                : shards.gates()
                        .commit(
                                session.loop(),
                                work.byShard(),
                                located -> shards.coordinator()
                                        .prepareBranch(
                                                session.loop(),
                                                shards.placement().namespace(),
                                                branch,
                                                session.user(),
                                                located));
    }

    private Future<Outcome.Accepted> end(
            boolean announce, BiFunction<Work, List<Route>, Future<Outcome.Accepted>> store) {
        return Calls.attempt(() -> {
            finishGathering();
            Promise<Outcome.Accepted> done = Promise.promise();
            if (messages.isEmpty()) {
                Calls.attempt(() -> store.apply(work(new Work(), List.of(), false), List.of()))
                        .onComplete(done);
            } else {
                List<Spans.Open> spans = beginSpans();
                publisher.submit(step(announce, store, outcome -> {
                    spans.forEach(span -> span.end(outcome));
                    ShardHandle.complete(done, outcome);
                }));
            }
            return done.future()
                    .andThen(told -> Objects.requireNonNullElse(storing, done.future())
                            .onComplete(result -> settleTheRest(result.cause())));
        });
    }

    /** The broker accepts a transaction's messages at its commit, so one that rolls back leaves no span. */
    private List<Spans.Open> beginSpans() {
        if (!session.spans().isOn()) {
            return List.of();
        }
        List<Spans.Open> spans = new ArrayList<>();
        for (int i = 0; i < messages.size(); i++) {
            Spans.Open span = session.spans().accepting(messages.get(i), session::party);
            if (span != null) {
                spans.add(span);
                messages.set(i, span.message());
            }
        }
        return spans;
    }

    private Step step(
            boolean announce,
            BiFunction<Work, List<Route>, Future<Outcome.Accepted>> store,
            Confirmation confirmation) {
        return new Step(publisher, confirmation, sizeBytes) {
            @Override
            protected List<Message> messages() {
                return messages;
            }

            @Override
            protected boolean isCommit() {
                return true;
            }

            @Override
            protected void start() {
                Work work = new Work();
                List<Route> routes = messages.stream()
                        .map(message -> publisher.router().screen(message, work))
                        .toList();
                session.limits()
                        .copiesForLogs(IntStream.range(0, routes.size())
                                .mapToLong(i -> routes.get(i).furtherLogsBytes(messages.get(i)))
                                .sum());
                reportUnmatched(routes);
                work(work, routes, announce);
                for (int i = 0; i < routes.size(); i++) {
                    addFanOut(messages.get(i), routes.get(i));
                }
                // A delivery may name a shard that its queue has left, and the order depends on how many shards take
                // part.
                Work located = shards.locate(work);
                publisher.commitInOrder(
                        located,
                        routes.stream().anyMatch(Route::isLive),
                        transactions.changesWay(inGroup) || announce,
                        () -> Calls.attempt(() -> store.apply(located, routes))
                                .andThen(result ->
                                        finish(result.succeeded() ? result.result() : Refusal.from(result.cause()))));
            }
        };
    }

    private void reportUnmatched(List<Route> routes) {
        for (int i = 0; unmatched != null && i < messages.size(); i++) {
            if (publisher.router().isUnmatched(messages.get(i), routes.get(i))) {
                unmatched.handle(messages.get(i));
            }
        }
    }

    private Work work(Work work, List<Route> routes, boolean announce) {
        for (Settling settling : settlings) {
            if (settling.settlement().kind() == Settlement.Kind.ACCEPT) {
                settling.delivery().acceptIn(work);
            }
        }
        for (int i = 0; i < messages.size(); i++) {
            Message message = routes.get(i).addressed(messages.get(i));
            publisher.router().noteRouted(messages.get(i), routes.get(i));
            work.store(message, routes.get(i), publisher.nextTurn(), session.client(), null);
            if (publisher.router().isStopped(message)) {
                continue;
            }
            work.retain(message, shards.placement());
            if (announce && message.address() instanceof Topic) {
                work.add(0, new Op.Announce(message));
            }
        }
        handed.forEach(each -> LeasedDelivery.enqueueIn(work, each.message(), each.target()));
        changes.forEach(change -> SessionState.add(work, change, shards.placement()));
        return work;
    }

    /** Only acceptance has to be atomic. While the outcome is in doubt the deliveries stay held, for recovery to decide. */
    private void settleTheRest(@Nullable Throwable failure) {
        for (Settling settling : settlings) {
            if (failure == null && settling.settlement().kind() != Settlement.Kind.ACCEPT) {
                settling.delivery().settle(settling.settlement());
            } else if (failure != null && Refusal.from(failure).reason() != Reason.UNAVAILABLE) {
                if (keepsDeliveries) {
                    settling.delivery().handBack();
                } else {
                    settling.delivery().settle(Settlement.FAIL);
                }
            }
        }
    }

    @Override
    public Future<Void> rollback(@Nullable Settlement deliveries) {
        return Calls.attempt(() -> {
            finishGathering();
            for (Settling settling : settlings) {
                if (deliveries == null) {
                    settling.delivery().handBack();
                } else {
                    settling.delivery().settle(deliveries);
                }
            }
            return Future.succeededFuture();
        });
    }

    @Override
    public Future<Void> release() {
        return rollback(Settlement.FAIL);
    }

    private void finishGathering() {
        requireOpen();
        ended = true;
        transactions.gather(-sizeBytes);
        session.forget(this);
    }

    private void requireOpen() {
        if (ended) {
            throw Refusal.gone("the transaction has ended");
        }
    }
}
