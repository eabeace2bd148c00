package io.crossdock.cluster.forwarding;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends one loop's commands to the leader of one shard, and is owned by that loop. A new leader gets the state of the
 * loop's consumers, and then every unanswered command again, in order. It de-duplicates them by their sequence. While
 * the shard is away, only the commands that {@link Command#outlastsOutage} wait, and all others fail.
 */
public final class Forwarder {
    private static final class Pending {
        final long sequence;
        final Command<?> command;
        final long grantedBefore;
        final BiConsumer<@Nullable Object, @Nullable Refusal> listener;
        boolean sent;

        Pending(
                long sequence,
                Command<?> command,
                long grantedBefore,
                BiConsumer<@Nullable Object, @Nullable Refusal> listener) {
            this.sequence = sequence;
            this.command = command;
            this.grantedBefore = grantedBefore;
            this.listener = listener;
        }
    }

    private final int shard;
    private final int loopIndex;
    private final Loop loop;
    private final Links links;
    private final LongSupplier catalogVersion;
    private final ConsumerState consumers = new ConsumerState();
    private final Map<Long, Pending> pending = new LinkedHashMap<>();

    /** The sequences of the commands that must not be done twice, from the oldest that is unanswered. */
    private final ArrayDeque<Long> unrepeatable = new ArrayDeque<>();

    private Future<Void> lastRetained = Future.succeededFuture();
    private long lastSequence;
    private long leader;
    private long epoch = -1;
    private final Set<Promise<?>> watching = new LinkedHashSet<>();
    private @Nullable Refusal away;
    private @Nullable Refusal ended;

    Forwarder(int shard, int loopIndex, Loop loop, Links links, LongSupplier catalogVersion) {
        this.shard = shard;
        this.loopIndex = loopIndex;
        this.loop = loop;
        this.links = links;
        this.catalogVersion = catalogVersion;
    }

    /** The answer comes in a later task of the loop, as deliveries do, so it cannot overtake them. */
    @SuppressWarnings("unchecked") // A command's type names that of its answer.
    <T> Future<T> ask(Command<T> command) {
        Promise<T> answer = Promise.promise();
        submit(command, (value, refusal) -> loop.execute(() -> answer.complete((T) value, refusal)));
        return answer.future();
    }

    void tell(QueueCommand.Order order) {
        if (order instanceof QueueCommand.Settle) {
            submit(order, (value, refusal) -> {});
        } else {
            consumers.sent(order);
            send(0, order);
        }
    }

    void publish(List<Op> ops, Confirmation confirmation) {
        Promise<Void> retained = ops.get(0) instanceof Op.Retain ? Promise.promise() : null;
        lastRetained = retained == null ? lastRetained : retained.future();
        submit(new StoreCommand.Publish(ops), (value, refusal) -> {
            if (retained != null) {
                retained.complete();
            }
            confirmation.confirmed(refusal != null ? refusal : (Outcome) requireNonNull(value));
        });
    }

    /** Completes once every retained message so far has its answer. */
    public Future<Void> retained() {
        return lastRetained;
    }

    Future<Void> attach(ConsumerCommand.Attach attach, Outlet outlet) {
        consumers.attaching(attach, outlet);
        return ask(attach);
    }

    void forgetConsumers(LongPredicate queueIds) {
        consumers.forgetDetached(queueIds);
    }

    void rejoin(Standing standing, Outlet outlet) {
        if (ended != null) {
            outlet.ended(ended);
            return;
        }
        consumers.adopt(standing, outlet);
        send(0, new ConsumerCommand.Resume(standing));
    }

    private void submit(Command<?> command, BiConsumer<@Nullable Object, @Nullable Refusal> listener) {
        if (ended != null) {
            listener.accept(null, ended);
            return;
        }
        Pending next = new Pending(++lastSequence, command, consumers.sent(command), listener);
        pending.put(next.sequence, next);
        if (away != null && !command.outlastsOutage()) {
            finish(next.sequence, null, away);
            return;
        }
        if (command instanceof Command.Once) {
            unrepeatable.add(next.sequence);
        }
        next.sent = send(next.sequence, command);
    }

    private boolean send(long sequence, Command<?> command) {
        if (leader == 0 || ended != null) {
            return false;
        }

        long answered = unrepeatable.isEmpty() ? lastSequence : unrepeatable.element() - 1;
        links.send(
                leader,
                new Packet.Ask(shard, epoch, loopIndex, sequence, answered, catalogVersion.getAsLong(), command));
        return true;
    }

    void receive(Packet.ToCaller packet) {
        if (packet.epoch() != epoch) {
            return;
        }
        if (packet instanceof Packet.Answer answer) {
            finish(answer.sequence(), answer.value(), answer.refusal());
        } else if (packet instanceof Packet.Deliver delivery) {
            consumers.deliver(delivery);
        } else if (packet instanceof Packet.Starved starved) {
            consumers.starved(starved.consumerId(), starved.sizeBytes());
        } else if (packet instanceof Packet.Ended end) {
            consumers.end(end.consumerId(), end.why());
        }
    }

    private void finish(long sequence, @Nullable Object value, @Nullable Refusal refusal) {
        Pending done = pending.remove(sequence);
        while (!unrepeatable.isEmpty() && !pending.containsKey(unrepeatable.element())) {
            unrepeatable.remove();
        }
        if (done != null) {
            consumers.answered(done.command, done.grantedBefore, refusal == null);
            done.listener.accept(value, refusal);
        }
    }

    void follow(long incarnation, long nextEpoch) {
        if (nextEpoch <= epoch) {
            return;
        }
        leader = 0;
        for (Pending old : List.copyOf(pending.values())) {
            if (old.command instanceof QueueCommand.Revoke || consumers.isOvertaken(old.command, old.grantedBefore)) {
                // If it were sent again, it would also drop the credit that was granted after it.
                finish(old.sequence, null, null);
            } else if (old.sent && !old.command.outlivesLeader()) {
                Refusal why = Refusal.unavailable("another node took over the shard meanwhile; try again");
                finish(old.sequence, null, why);
            }
        }
        leader = incarnation;
        epoch = nextEpoch;
        away = null;
        consumers.standings().forEach(standing -> send(0, new ConsumerCommand.Resume(standing)));
        pending.values()
                .forEach(next -> next.sent = send(next.sequence, next.sent ? next.command.again() : next.command));
    }

    void loseLeader() {
        leader = 0;
    }

    /** The last leader runs nothing more, so a command that is dropped here has been carried out already or never will be. */
    void setAway(Refusal why) {
        away = why;
        Refusal unknown = Refusal.unavailable(why.detail() + "; the request may or may not have been carried out");
        for (Pending old : List.copyOf(pending.values())) {
            if (!old.command.outlastsOutage()) {
                finish(old.sequence, null, old.sent ? unknown : why);
            }
        }
        List<Promise<?>> waiting = List.copyOf(watching);
        watching.clear();
        waiting.forEach(answer -> answer.tryFail(unknown));
    }

    boolean isAway() {
        return away != null && ended == null;
    }

    <T> Future<T> unlessAway(Future<T> work) {
        Refusal unavailable = ended != null ? ended : away;
        if (unavailable != null) {
            return Future.failedFuture(unavailable);
        }
        Promise<T> answer = Promise.promise();
        watching.add(answer);
        work.onComplete(result -> {
            if (watching.remove(answer)) {
                answer.handle(result);
            }
        });
        return answer.future();
    }

    public void end(Refusal why) {
        ended = why;
        List.copyOf(pending.keySet()).forEach(sequence -> finish(sequence, null, why));
        consumers.endAll(why);
    }
}
