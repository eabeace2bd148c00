package io.crossdock.core.broker.consume;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.memory.DeliveryWindow;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** The session's end of a consumer on a queue.  */
final class QueueConsumer implements Consumer, Outlet, ClientSession.Resource {
    /** The heap that a consumer takes in its queue, its session and its adapter. */
    private static final int HEAP_BYTES = 1_500;

    final long id;
    final long queueId;
    final int shardIndex;
    final ShardHandle shard;
    final Loop loop;
    private final String queueName;
    private final ClientSession session;
    private final Receiver receiver;
    private final DeliveryWindow window;
    private long lastSeenToken;

    private boolean charged;
    private boolean cancelled;

    QueueConsumer(Shards shards, ClientSession session, QueueDefinition queue, Receiver receiver) {
        this.id = session.newId();
        this.queueId = queue.id();

        this.queueName = queue.name();
        this.shardIndex = queue.shard();
        this.shard = shards.get(shardIndex);
        this.loop = session.loop();
        this.session = session;
        this.receiver = receiver;
        window = new DeliveryWindow(
                session.host().budget(),
                session.account(),
                FIRST_WINDOW_BYTES,
                sizeBytes -> tell(new QueueCommand.Grant(queueId, id, 0, sizeBytes)));
    }

    Future<Consumer> attach(ConsumerOptions options) {
        session.keep(this);
        try {
            session.host().definitionMemory().take("consumer", HEAP_BYTES);
        } catch (Refusal full) {
            session.forget(this);
            throw full;
        }
        charged = true;
        session.addConsumer(id);
        return shard.attach(loop, new ConsumerCommand.Attach(queueId, id, options), this)
                .onFailure(refused -> forget())
                .map(attached -> {
                    window.open();
                    return this;
                });
    }

    @Override
    public void deliver(Handover handover, Message message) {
        loop.execute(() -> {
            if (!cancelled && !session.account().isEvicted()) {
                lastSeenToken = handover.token();

                session.traffic.delivered++;
                if (session.isWatched()) {

                    session.noteDelivered(
                            new Address.Queue(queueName).toString(),
                            message,
                            handover.failures() == 0 ? "" : "attempt " + (handover.failures() + 1));
                }
                if (session.spans().isOn()) {
                    session.spans()
                            .delivered(
                                    session::party,
                                    queueName,
                                    queueId,
                                    handover.token(),
                                    handover.failures() + 1,
                                    message);
                }
                receiver.deliver(new LeasedDelivery(this, handover), message);
                window.delivered(handover.sizeBytes());
            }
        });
    }

    @Override
    public void starved(int sizeBytes) {
        loop.execute(() -> window.starved(sizeBytes));
    }

    @Override
    public void ended(Refusal why) {
        loop.execute(() -> {
            forget();
            if (!cancelled) {
                cancelled = true;
                receiver.ended(why);
            }
        });
    }

    @Override
    public void grant(long credit) {
        if (credit > 0) {
            tell(new QueueCommand.Grant(queueId, id, Math.min(credit, Long.MAX_VALUE / 8), 0));
        }
    }

    @Override
    public Future<Void> drain() {
        return shard.ask(loop, new QueueCommand.Drain(queueId, id)).otherwiseEmpty();
    }

    @Override
    public Future<Void> revoke() {
        return shard.ask(loop, new QueueCommand.Revoke(queueId, id)).otherwiseEmpty();
    }

    @Override
    public void pause(boolean value) {
        window.pause(value);
    }

    @Override
    public Future<Void> cancel() {
        return detach(null);
    }

    @Override
    public Future<Void> close(Settlement unsettled) {
        forget();
        return detach(unsettled);
    }

    @Override
    public Future<Void> release() {
        return close(Settlement.FAIL);
    }

    private Future<Void> detach(@Nullable Settlement unsettled) {
        cancelled = true;
        window.close();
        return shard.ask(loop, new QueueCommand.Detach(queueId, id, lastSeenToken, unsettled))
                .otherwiseEmpty();
    }

    void tell(QueueCommand.Order order) {
        shard.tell(loop, order);
    }

    private void forget() {
        session.forget(this);
        session.removeConsumer(id);
        window.close();
        if (charged) {
            charged = false;
            session.host().definitionMemory().add(-HEAP_BYTES);
        }
    }
}
