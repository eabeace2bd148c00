package io.crossdock.cluster.forwarding;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** An incarnation's client of one shard: it knows the leader, and has a forwarder for each loop. */
public final class ShardClient implements ShardHandle {
    private final int shard;
    private final List<? extends Loop> loops;
    private final Links links;
    private final List<Forwarder> forwarders;
    private volatile long leader;
    private volatile long epoch = -1;

    public ShardClient(int shard, List<? extends Loop> loops, Links links, LongSupplier catalogVersion) {
        this.shard = shard;
        this.loops = loops;
        this.links = links;
        forwarders = IntStream.range(0, loops.size())
                .mapToObj(index -> new Forwarder(shard, index, loops.get(index), links, catalogVersion))
                .toList();
    }

    /** The incarnation that leads the shard, or zero while none is known. */
    public long leader() {
        return leader;
    }

    /** Only on the first loop. */
    public Optional<Packet.Leads> ownLead() {
        return leader == links.self ? Optional.of(new Packet.Leads(shard, epoch)) : Optional.empty();
    }

    /** The latest leader epoch, which may have ended. */
    public long epoch() {
        return epoch;
    }

    /** Only on the first loop. It completes once every loop has sent the new leader its state and commands. */
    public Future<Void> follow(long incarnation, long nextEpoch) {
        epoch = nextEpoch;
        leader = incarnation;
        return forEach(forwarder -> forwarder.follow(incarnation, nextEpoch))
                .andThen(done -> links.send(incarnation, new Packet.Followed(shard, nextEpoch)));
    }

    /** Only on the first loop. */
    public void loseLeader() {
        leader = 0;
        forEach(Forwarder::loseLeader);
    }

    /** Only on the first loop. It lasts until the next leader. */
    public void setAway(Refusal why) {
        forEach(forwarder -> forwarder.setAway(why));
    }

    /** See {@link Forwarder#retained}. */
    public Future<Void> retained(Loop from) {
        return of(from).retained();
    }

    /** Runs the step for each forwarder on its own loop. Call it on the first loop. */
    public Future<Void> onEach(Function<Forwarder, Future<Void>> step) {
        return Calls.all(IntStream.range(0, loops.size())
                        .mapToObj(index ->
                                Calls.ask(loops.get(0), loops.get(index), () -> step.apply(forwarders.get(index))))
                        .toList())
                .mapEmpty();
    }

    public Future<Void> forEach(Consumer<Forwarder> step) {
        return onEach(forwarder -> {
            step.accept(forwarder);
            return Future.succeededFuture();
        });
    }

    /** Any thread may call it. */
    public void receive(Packet.ToCaller packet) {
        loops.get(packet.loop()).execute(() -> forwarders.get(packet.loop()).receive(packet));
    }

    private Forwarder of(Loop from) {
        assert from.isCurrent();
        return forwarders.get(loops.indexOf(from));
    }

    @Override
    public <T> Future<T> ask(Loop from, Command<T> command) {
        return of(from).ask(command);
    }

    @Override
    public void tell(Loop from, QueueCommand.Order order) {
        of(from).tell(order);
    }

    @Override
    public void publish(Loop from, List<Op> ops, Confirmation confirmation) {
        of(from).publish(ops, confirmation);
    }

    @Override
    public Future<Void> attach(Loop from, ConsumerCommand.Attach attach, Outlet outlet) {
        return of(from).attach(attach, outlet);
    }

    @Override
    public void rejoin(Loop from, Standing standing, Outlet outlet) {
        of(from).rejoin(standing, outlet);
    }

    @Override
    public void forgetConsumers(Loop from, LongPredicate queueIds) {
        of(from).forgetConsumers(queueIds);
    }

    @Override
    public boolean isAway(Loop from) {
        return of(from).isAway();
    }

    @Override
    public <T> Future<T> unlessAway(Loop from, Future<T> work) {
        return of(from).unlessAway(work);
    }
}
