package io.crossdock.core.engine.move;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.loop.Alarm;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.shard.MoveCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out one {@link Move} after another, on the first loop of the one node that is in charge of them. It keeps nothing
 * that matters in memory: a move that it finds half done is finished if it has flipped, and otherwise taken back and begun anew.
 */
public final class Mover {
    private static final Logger LOG = LoggerFactory.getLogger(Mover.class);
    private static final long POLL_MILLIS = 250;
    private static final long MAX_BACK_OFF_MILLIS = 10_000;

    /** How long clients may be held for something other than the copy, before the move is given up. */
    private static final long PATIENCE_MILLIS = 1_500;

    /** The last round is copied while clients are held. Its size decides, since fewer slots do not shorten a slow link's hold. */
    private static final long AIMED_LAST_ROUND_BYTES = 512 << 10;

    private static final int MAX_SLOTS = 256;
    private static final int MAX_ROUNDS = 8;
    private static final long SMALL_ROUND_BYTES = 256 << 10;

    /** Stands for the consumers of timed leases, which have gone. */
    private static final Outlet NOBODY = new Outlet() {
        @Override
        public void deliver(Handover handover, Message message) {}

        @Override
        public void starved(int sizeBytes) {}

        @Override
        public void ended(Refusal why) {}
    };

    /** What a mover needs from its node and the others. */
    public interface Surroundings {
        /** True on at most one node that can still change the catalog. */
        boolean isInChargeOfMoves();

        /** As {@link Gates#stepped}, on every node that serves. */
        Future<Void> gatesStepped(Loop from);

        /** Tells the operators how many bytes of a move have been copied. */
        void moveProgressed(long moveId, long copiedBytes);
    }

    private final Loop loop;
    private final BrokerCatalog catalog;
    private final Definitions definitions;
    private final List<ShardHandle> shards;
    private final Pressure pressure;
    private final Surroundings nodes;
    private final Alarm alarm;
    private int slotsAtOnce = 16;
    private int failures;
    private long restUntilMillis;
    private boolean working;
    private boolean stopped;

    /** The handles must not pass through the gates. */
    public Mover(Loop loop, Definitions definitions, List<ShardHandle> shards, Pressure pressure, Surroundings nodes) {
        this.loop = loop;
        this.definitions = definitions;
        this.shards = shards;
        this.pressure = pressure;
        this.nodes = nodes;
        catalog = definitions.catalog().broker();
        alarm = new Alarm(loop, this::work);
    }

    /** Call it whenever the layout has changed, or another node may have to take charge. */
    public void wake() {
        if (catalog.layout().version() > 0) {
            alarm.ringBy(Math.max(loop.steadyMillis(), restUntilMillis));
        }
    }

    public void stop() {
        stopped = true;
        alarm.cancel();
    }

    private void work() {
        if (working || stopped || !nodes.isInChargeOfMoves()) {
            return;
        }
        Layout layout = catalog.layout();
        Move found = layout.move();
        Move next = found != null ? found : MovePlanner.next(catalog, layout, slotsAtOnce, failures);
        if (next == null && !layout.rebalancing()) {
            return;
        }
        working = true;
        Future<?> done = next == null
                ? definitions.changeLayout(loop, now -> now.version() == layout.version() ? now.balanced() : null)
                : found != null
                        ? conclude(found, List.of(), "the node that was making it stopped")
                        : new Attempt(next).run();
        done.onComplete(result -> {
            working = false;
            failures = result.succeeded() ? 0 : failures + 1;
            if (result.failed()) {
                LOG.debug("A move will be tried again: {}", result.cause().getMessage());
                // A move that holds clients must end soon.
                long limitMillis = catalog.layout().move() != null ? POLL_MILLIS : MAX_BACK_OFF_MILLIS;
                restUntilMillis = loop.steadyMillis() + Math.min(limitMillis, POLL_MILLIS * failures);
            }
            wake();
        });
    }

    private Move current(Move begun) {
        Move now = catalog.layout().move();
        if (stopped || now == null || now.id() != begun.id()) {
            throw Refusal.gone("the move has been given up");
        }
        return now;
    }

    /** Stores the next phase, or with null the end, unless the move is no longer as given. */
    private Future<Void> advance(Move move, Move.@Nullable Phase next, @Nullable String problem) {
        return definitions
                .changeLayout(loop, layout -> {
                    if (!move.equals(layout.move())) {
                        throw Refusal.gone("the move has been given up");
                    }
                    return layout.with(
                            next == null ? null : move.in(next), problem == null ? layout.problem() : problem);
                })
                .mapEmpty();
    }

    /** Takes a move from wherever it is to its end, without copying any more. */
    private Future<Void> conclude(Move begun, List<Standing> timed, String problem) {
        return Calls.attempt(() -> {
            Move move = current(begun);
            Future<Void> step = switch (move.phase()) {
                case COPYING, HOLDING -> advance(move, Move.Phase.CLEARING, problem);
                case SEALED -> advance(move, Move.Phase.RETURNING, problem);
                case FLIPPED, RETURNING ->
                    Gate.rejoin(
                                    loop,
                                    shards.get(move.phase() == Move.Phase.FLIPPED ? move.to() : move.from()),
                                    timed,
                                    consumerId -> NOBODY)
                            .compose(rejoined -> nodes.gatesStepped(loop))
                            .compose(rejoined -> advance(move, Move.Phase.CLEARING, null));
                case CLEARING ->
                    Calls.forEach(
                                    List.of(move.from(), move.to()),
                                    shard -> shards.get(shard).ask(loop, new MoveCommand.Clear(move.id())))
                            .compose(cleared -> advance(move, null, null));
            };
            return move.phase() == Move.Phase.CLEARING ? step : step.compose(done -> conclude(begun, timed, problem));
        });
    }

    private final class Attempt {
        private final Move move;
        private final ShardHandle source;
        private final List<Standing> timed = new ArrayList<>();
        private boolean begun;
        private long copiedBytes;
        private long aheadBytes;
        private long heldSinceMillis;

        Attempt(Move move) {
            this.move = move;
            source = shards.get(move.from());
        }

        Future<Void> run() {
            return definitions
                    .changeLayout(
                            loop,
                            layout -> layout.version() + 1 == move.id() ? layout.with(move, layout.problem()) : null)
                    .compose(stored -> stored ? carryOut().transform(this::end) : Futures.done());
        }

        private Future<Void> carryOut() {
            return copyAhead(1)
                    .compose(copied -> {
                        heldSinceMillis = loop.steadyMillis();
                        aheadBytes = copiedBytes;
                        return enter(Move.Phase.HOLDING);
                    })
                    .compose(held -> source.ask(loop, new MoveCommand.AwaitDeadLetters(move.id())))
                    .compose(left -> enter(Move.Phase.SEALED))
                    .compose(departed -> source.ask(loop, new MoveCommand.Seal(move.id())))
                    .compose(leases -> {
                        timed.addAll(leases);
                        return copyRound(true);
                    })
                    .compose(copied -> advance(move.in(Move.Phase.SEALED), Move.Phase.FLIPPED, ""));
        }

        /** Clients get at least as long between two moves as they were held in one. */
        private Future<Void> end(AsyncResult<Void> result) {
            long heldMillis = heldSinceMillis == 0 ? 0 : loop.steadyMillis() - heldSinceMillis;
            if (result.succeeded() && move.queueId() == 0) {
                long fitting =
                        move.slots().cardinality() * AIMED_LAST_ROUND_BYTES / Math.max(1, copiedBytes - aheadBytes);
                slotsAtOnce = (int) Math.max(1, Math.min(fitting, Math.min(MAX_SLOTS, 4L * slotsAtOnce)));
            }
            return conclude(
                            move,
                            timed,
                            result.succeeded()
                                    ? ""
                                    : Refusal.from(result.cause()).detail())
                    .compose(ended -> {
                        restUntilMillis = loop.steadyMillis() + Math.min(heldMillis, PATIENCE_MILLIS);
                        return result.succeeded() ? Futures.done() : Future.failedFuture(result.cause());
                    });
        }

        private Future<Void> enter(Move.Phase phase) {
            return advance(current(move), phase, null).compose(stored -> {
                Promise<Void> inTime = Promise.promise();
                Loop.Timer timer = loop.schedule(
                        PATIENCE_MILLIS,
                        () -> inTime.tryFail(Refusal.busy("a long request on one of its shards had not ended")));
                nodes.gatesStepped(loop).onSuccess(inTime::tryComplete).onFailure(inTime::tryFail);
                return inTime.future().andThen(ended -> timer.cancel());
            });
        }

        private Future<Void> copyAhead(int round) {
            long beforeBytes = copiedBytes;
            return copyRound(false)
                    .compose(done -> round == MAX_ROUNDS || copiedBytes - beforeBytes < SMALL_ROUND_BYTES
                            ? Futures.done()
                            : copyAhead(round + 1));
        }

        private Future<Void> copyRound(boolean last) {
            return Calls.repeat(() -> {
                if (pressure.holdsAll()) {
                    throw Refusal.busy("a disk is short of space");
                }
                var read = new MoveCommand.ReadParcel(current(move).id(), !begun, last);
                begun = true;
                return source.ask(loop, read)
                        .compose(parcel -> shards.get(move.to())
                                .ask(loop, new MoveCommand.WriteParcel(move.id(), parcel))
                                .map(written -> {
                                    copiedBytes += parcel.sizeBytes();
                                    nodes.moveProgressed(move.id(), copiedBytes);
                                    return !parcel.endsRound();
                                }));
            });
        }
    }
}
