package io.crossdock.core.engine.shard;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.List;

/** Reaches a shard on a single node, where the leader never changes and commands pass as objects. */
public record LocalHandle(ShardHost host) implements ShardHandle {
    private static Outlet noOutlet(long consumerId) {
        throw new IllegalStateException("only attaching gives an outlet");
    }

    @Override
    public <T> Future<T> ask(Loop from, Command<T> command) {
        return Calls.ask(from, host.loop, () -> leader().run(command, LocalHandle::noOutlet));
    }

    @Override
    public void tell(Loop from, QueueCommand.Order order) {
        host.loop.execute(() -> {
            ShardLeader shard = leader();
            QueueLeader queue = shard.queues.find(order.queueId());
            if (queue != null) {
                order.apply(queue);
                shard.accumulator.allowCut();
            }
        });
    }

    @Override
    public void publish(Loop from, List<Op> ops, Confirmation confirmation) {
        host.loop.execute(() -> leader().writes.publish(ops, confirmation));
    }

    @Override
    public Future<Void> attach(Loop from, ConsumerCommand.Attach attach, Outlet outlet) {
        return Calls.ask(from, host.loop, () -> leader().run(attach, consumerId -> outlet));
    }

    @Override
    public void rejoin(Loop from, Standing standing, Outlet outlet) {
        host.loop.execute(() -> leader().run(new ConsumerCommand.Resume(standing), consumerId -> outlet));
    }

    private ShardLeader leader() {
        ShardLeader leader = host.leader();
        if (leader == null) {
            throw Refusal.unavailable("the broker is starting");
        }
        return leader;
    }
}
