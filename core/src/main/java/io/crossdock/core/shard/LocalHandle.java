package io.crossdock.core.shard;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.queue.Outlet;
import io.crossdock.core.queue.QueueLeader;
import io.vertx.core.Future;
import java.util.List;

/** Reaches a shard on a single node, where the leader never changes and commands pass as objects. */
public record LocalHandle(Seat seat) implements ShardHandle {
    private static Outlet noOutlet(long consumerId) {
        throw new IllegalStateException("only attaching gives an outlet");
    }

    @Override
    public <T> Future<T> ask(Loop from, Command<T> command) {
        return Calls.ask(from, seat.loop, () -> leader().run(command, LocalHandle::noOutlet));
    }

    @Override
    public void tell(Loop from, QueueCommand.Order order) {
        seat.loop.execute(() -> {
            ShardLeader shard = leader();
            QueueLeader queue = shard.queues.find(order.queueId());
            if (queue != null) {
                order.apply(queue);
                shard.ledger.allowCut();
            }
        });
    }

    @Override
    public void publish(Loop from, List<Op> ops, Confirmation confirmation) {
        seat.loop.execute(() -> leader().writes.publish(ops, confirmation));
    }

    @Override
    public Future<Void> attach(Loop from, ConsumerCommand.Attach attach, Outlet outlet) {
        return Calls.ask(from, seat.loop, () -> leader().run(attach, consumerId -> outlet));
    }

    private ShardLeader leader() {
        ShardLeader leader = seat.leader();
        if (leader == null) {
            throw new Refusal(Reason.UNAVAILABLE, "the broker is starting");
        }
        return leader;
    }
}
