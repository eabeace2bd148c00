package io.crossdock.core.engine.move;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.engine.shard.MoveCommand;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One loop's way to the shards, owned by that loop. It is open, unless a move is about to change owners. It then holds the
 * commands for the move's two shards in one line, takes the loop's consumers off the queues that move and attaches them again,
 * and at last sends on what it held, each to where it now belongs. So a client notices only a pause.
 */
final class Gate {
    /** A command that waits. Sending it may give a future, for which those behind it wait in turn. */
    private interface Held {
        @Nullable
        Future<?> send();
    }

    /** A consumer of this loop, until it has closed. */
    private final class Attached implements Outlet {
        final ConsumerCommand.Attach attach;
        final Outlet outlet;

        Attached(ConsumerCommand.Attach attach, Outlet outlet) {
            this.attach = attach;
            this.outlet = outlet;
        }

        @Override
        public void deliver(Handover handover, Message message) {
            outlet.deliver(handover, message);
        }

        @Override
        public void starved(int sizeBytes) {
            outlet.starved(sizeBytes);
        }

        @Override
        public void ended(Refusal why) {
            loop.execute(() -> consumers.remove(attach.consumerId()));
            outlet.ended(why);
        }
    }

    private final Loop loop;
    private final List<ShardHandle> shards;
    private final Locations locations;
    private final Map<Long, Attached> consumers = new LinkedHashMap<>();
    private final List<Standing> departed = new ArrayList<>();
    private final ArrayDeque<Held> line = new ArrayDeque<>();

    /** The shards whose commands join the line. They stay here until it is empty. */
    private final BitSet closed = new BitSet();

    /** By shard, the commands and transactions that have begun and not ended. */
    private final int[] running = new int[Layout.MAX_SHARDS];

    private @Nullable Move move;
    private Future<Void> lastStep = Futures.done();
    private Future<Void> lastRetained = Futures.done();
    private @Nullable Promise<Void> draining;
    private boolean holding;
    private boolean releasing;

    Gate(Loop loop, List<ShardHandle> shards, Locations locations) {
        this.loop = loop;
        this.shards = shards;
        this.locations = locations;
    }

    <T> Future<T> ask(int addressed, Command<T> command) {
        // Logs never move, and a read of one may wait for long.
        if (command instanceof LogCommand) {
            return shards.get(addressed).ask(loop, command);
        }
        return whenOpen(addressed, command, shard -> {
            if (command instanceof QueueCommand.Detach detach && detach.unsettled() != null) {
                consumers.remove(detach.consumerId());
            }
            Future<T> answer = shards.get(shard).ask(loop, command);
            return command instanceof QueueCommand.AwaitRoom ? answer : counted(List.of(shard), answer);
        });
    }

    Future<Void> attach(int addressed, ConsumerCommand.Attach attach, Outlet outlet) {
        return whenOpen(addressed, attach, shard -> {
            Attached consumer = new Attached(attach, outlet);
            consumers.put(attach.consumerId(), consumer);
            return counted(
                    List.of(shard),
                    shards.get(shard)
                            .attach(loop, attach, consumer)
                            .onFailure(refused -> consumers.remove(attach.consumerId())));
        });
    }

    private <T> Future<T> whenOpen(int addressed, Command<T> command, IntFunction<Future<T>> send) {
        int shard = locations.of(command, addressed);
        if (!closed.get(shard)) {
            return send.apply(shard);
        }
        Promise<T> answer = Promise.promise();
        line.add(() -> {
            send.apply(locations.of(command, addressed)).onComplete(answer);
            return null;
        });
        return answer.future();
    }

    void tell(int addressed, QueueCommand.Order order) {
        int shard = locations.of(order, addressed);
        if (!closed.get(shard)) {
            shards.get(shard).tell(loop, order);
            return;
        }
        line.add(() -> {
            shards.get(locations.of(order, addressed)).tell(loop, order);
            return null;
        });
    }

    void publish(int addressed, List<Op> ops, Confirmation confirmation) {
        if (!closed.get(addressed) && (locations.areFixed() || locations.holds(ops, addressed))) {
            shards.get(addressed).publish(loop, ops, confirmation);
            return;
        }
        Promise<Void> sent = Promise.promise();
        lastRetained = ops.get(0) instanceof Op.Retain ? sent.future() : lastRetained;
        submit(Map.of(addressed, ops), false, work -> {
                    Future<Outcome.Accepted> stored = publishAll(work);
                    sent.complete();
                    return stored;
                })
                .onComplete(result -> {
                    sent.tryComplete();
                    confirmation.confirmed(result.succeeded() ? result.result() : Refusal.from(result.cause()));
                });
    }

    /** The first refusal wins, and otherwise the acceptance that says most. */
    private Future<Outcome.Accepted> publishAll(Map<Integer, List<Op>> work) {
        return Calls.map(
                        work.entrySet(),
                        part -> Future.<Outcome.Accepted>future(stored -> shards.get(part.getKey())
                                .publish(
                                        loop,
                                        part.getValue(),
                                        outcome -> loop.execute(() -> ShardHandle.complete(stored, outcome)))))
                .map(parts -> Collections.max(
                        parts,
                        Comparator.comparing(Outcome.Accepted::offset)
                                .thenComparing(Outcome.Accepted::routed)
                                .thenComparing(Outcome.Accepted::duplicate)));
    }

    /** A transaction passes whole or waits whole, since a move could otherwise part its decision from its operations. */
    <T> Future<T> commit(Map<Integer, List<Op>> work, Function<Map<Integer, List<Op>>, Future<T>> start) {
        return submit(work, true, located -> counted(located.keySet(), start.apply(located)));
    }

    @SuppressWarnings("ReferenceEquality")
    private <T> Future<T> submit(
            Map<Integer, List<Op>> work, boolean isTransaction, Function<Map<Integer, List<Op>>, Future<T>> start) {
        return Calls.attempt(() -> {
            Map<Integer, List<Op>> located = locations.of(work);
            if (closed.isEmpty() || located.keySet().stream().noneMatch(closed::get) || isLastDeadLetter(located)) {
                return start.apply(located);
            }
            Promise<T> answer = Promise.promise();
            line.add(() -> {
                boolean[] parted = {false};
                Future<T> started = Calls.attempt(() -> {
                    Map<Integer, List<Op>> now = locations.of(work);
                    // Its sender may have counted on one shard to keep it ahead of what it sent next.
                    parted[0] = isTransaction && now != work && now.size() > 1;
                    return start.apply(now);
                });
                started.onComplete(answer);
                return parted[0] ? started : null;
            });
            return answer.future();
        });
    }

    /** Until the seal, messages may still leave their queues for others. One that was rejected would otherwise come again. */
    private boolean isLastDeadLetter(Map<Integer, List<Op>> work) {
        return move != null
                && move.phase() == Move.Phase.HOLDING
                && work.values().iterator().next().get(0) instanceof Op.Move;
    }

    private <T> Future<T> counted(Collection<Integer> on, Future<T> work) {
        if (!work.isComplete()) {
            on.forEach(shard -> running[shard]++);
            work.onComplete(ended -> {
                on.forEach(shard -> running[shard]--);
                checkDrained();
            });
        }
        return work;
    }

    /** Completes once the retained messages that are held here have been sent on. */
    Future<Void> retainedSent() {
        return lastRetained;
    }

    /** Ends as this loop's part in the latest phase does. */
    Future<Void> lastStep() {
        return lastStep;
    }

    void follow(@Nullable Move next) {
        Move before = move;
        if (Objects.equals(before, next)) {
            return;
        }
        move = next;
        Optional.ofNullable(draining).ifPresent(waiting -> waiting.tryFail(Refusal.gone("the move has been given up")));
        if (next != null && next.holdsCommands()) {
            holding = true;
            closed.set(next.from());
            closed.set(next.to());
        }
        lastStep = lastStep.transform(earlier -> Calls.attempt(() -> step(next)));
    }

    private Future<Void> step(@Nullable Move of) {
        if (of == null || !of.holdsCommands()) {
            holding = move != null && move.holdsCommands();
            release();
            return Futures.done();
        }
        return switch (of.phase()) {
            case HOLDING -> drain(of);
            case SEALED -> drain(of).compose(drained -> depart(of));
            default -> rejoin(of);
        };
    }

    private Future<Void> drain(Move of) {
        if (!of.equals(move)) {
            return Future.failedFuture(Refusal.gone("the move has been given up"));
        }
        Promise<Void> drained = Promise.promise();
        draining = drained;
        checkDrained();
        return drained.future().compose(done -> shards.get(of.from()).ask(loop, new MoveCommand.Barrier()));
    }

    private void checkDrained() {
        Promise<Void> waiting = draining;
        if (waiting != null && move != null && running[move.from()] == 0 && running[move.to()] == 0) {
            draining = null;
            waiting.tryComplete();
        }
    }

    private Future<Void> depart(Move of) {
        List<ConsumerCommand.Attach> moving = consumers.values().stream()
                .map(consumer -> consumer.attach)
                .filter(attach -> locations.isTakenBy(of, attach.queueId()))
                .toList();
        return Calls.forEach(
                        moving,
                        attach -> Futures.unless(
                                Reason.GONE,
                                shards.get(of.from())
                                        .ask(
                                                loop,
                                                new MoveCommand.Depart(
                                                        attach.queueId(), attach.consumerId(), attach.options()))
                                        .map(departed::add),
                                () -> Future.succeededFuture(false)))
                .andThen(left ->
                        shards.get(of.from()).forgetConsumers(loop, queueId -> locations.isTakenBy(of, queueId)));
    }

    /** Those that were cancelled come first, since an exclusive consumer would keep them out. */
    private Future<Void> rejoin(Move of) {
        List<Standing> all = departed.stream()
                .sorted(Comparator.comparing(Standing::attached))
                .toList();
        departed.clear();
        return rejoin(loop, shards.get(of.phase() == Move.Phase.FLIPPED ? of.to() : of.from()), all, consumers::get);
    }

    /** It never fails. If the shard is away, what the consumers hold is delivered again, as after the loss of a node. */
    static Future<Void> rejoin(
            Loop loop, ShardHandle shard, List<Standing> all, LongFunction<@Nullable Outlet> outlets) {
        if (all.isEmpty()) {
            return Futures.done();
        }
        return Calls.map(all, standing -> located(loop, shard, standing))
                .compose(standings -> {
                    for (Standing standing : standings) {
                        Outlet outlet = outlets.apply(standing.consumerId());
                        if (outlet != null) {
                            shard.rejoin(loop, standing, outlet);
                        }
                    }
                    return shard.ask(loop, new MoveCommand.Barrier());
                })
                .otherwiseEmpty();
    }

    private static Future<Standing> located(Loop loop, ShardHandle shard, Standing standing) {
        long[] ids =
                standing.held().stream().mapToLong(held -> held.entry().id()).toArray();
        Future<List<Entry>> found = ids.length == 0
                ? Future.succeededFuture(List.of())
                : shard.ask(loop, new MoveCommand.FindEntries(standing.queueId(), ids));
        return found.otherwise(List.of()).map(entries -> {
            Map<Long, Entry> byId = entries.stream().collect(Collectors.toMap(Entry::id, entry -> entry));
            List<Standing.Held> held = standing.held().stream()
                    .flatMap(old -> Stream.ofNullable(byId.get(old.entry().id()))
                            .map(entry -> new Standing.Held(entry, old.token(), old.enlisted(), old.kept())))
                    .toList();
            return new Standing(
                    standing.queueId(),
                    standing.consumerId(),
                    standing.options(),
                    standing.attached(),
                    standing.credit(),
                    standing.usedWindowBytes(),
                    held);
        });
    }

    private void release() {
        if (releasing) {
            return;
        }
        releasing = true;
        while (!holding && !line.isEmpty()) {
            Future<?> awaited = line.remove().send();
            if (awaited != null && !awaited.isComplete()) {
                awaited.onComplete(ended -> {
                    releasing = false;
                    release();
                });
                return;
            }
        }
        releasing = false;
        if (!holding) {
            closed.clear();
        }
    }
}
