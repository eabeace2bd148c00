package io.crossdock.core.engine.move;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** A node's {@link Gate} for each of its loops. Any of those may call it. */
public final class Gates {
    public final Locations locations;

    private final List<ShardHandle> direct;
    private final IdentityHashMap<Loop, Gate> byLoop = new IdentityHashMap<>();
    private final List<? extends Loop> loops;

    /** The list of the ways to the shards' leaders grows with the layout. */
    public Gates(List<? extends Loop> loops, List<ShardHandle> direct, Supplier<Layout> layouts) {
        this.loops = loops;
        this.direct = direct;
        locations = new Locations(layouts);
        loops.forEach(loop -> byLoop.put(loop, new Gate(loop, direct, locations)));
    }

    private Gate of(Loop from) {
        assert from.isCurrent();
        return requireNonNull(byLoop.get(from));
    }

    /** Call it before any route has the layout's epoch. */
    public void expect(Layout layout) {
        locations.remember(layout);
    }

    /** Call it once the shards, the routers and the locations all have the layout. */
    public void follow(Layout layout) {
        loops.forEach(loop -> loop.execute(() -> of(loop).follow(layout.move())));
    }

    /** Ends once every loop has done its part in the phase that this node has reached. */
    public Future<Void> stepped(Loop from) {
        return Calls.forEach(loops, loop -> Calls.ask(from, loop, () -> of(loop).lastStep()));
    }

    /** Completes once every retained message that is held now has been sent to its shard. */
    public Future<Void> retainedSent(Loop from) {
        return locations.areFixed()
                ? Futures.done()
                : Calls.forEach(loops, loop -> Calls.ask(from, loop, () -> of(loop).retainedSent()));
    }

    /** Starts a transaction once none of its shards is held, with each operation on the shard that it belongs to then. */
    public <T> Future<T> commit(
            Loop from, Map<Integer, List<Op>> work, Function<Map<Integer, List<Op>>, Future<T>> start) {
        return of(from).commit(work, start);
    }

    /** The way to a shard through the gates. */
    public ShardHandle handle(int shard) {
        return new ShardHandle() {
            @Override
            public <T> Future<T> ask(Loop from, Command<T> command) {
                return of(from).ask(shard, command);
            }

            @Override
            public void tell(Loop from, QueueCommand.Order order) {
                of(from).tell(shard, order);
            }

            @Override
            public void publish(Loop from, List<Op> ops, Confirmation confirmation) {
                of(from).publish(shard, ops, confirmation);
            }

            @Override
            public Future<Void> attach(Loop from, ConsumerCommand.Attach attach, Outlet outlet) {
                return of(from).attach(shard, attach, outlet);
            }

            @Override
            public void rejoin(Loop from, Standing standing, Outlet outlet) {
                direct.get(shard).rejoin(from, standing, outlet);
            }

            @Override
            public boolean isAway(Loop from) {
                return direct.get(shard).isAway(from);
            }

            @Override
            public <T> Future<T> unlessAway(Loop from, Future<T> work) {
                return direct.get(shard).unlessAway(from, work);
            }
        };
    }
}
