package io.crossdock.core.broker.consume;

import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Receiver;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shows each message that waits in a queue once, without removing it. */
final class QueueBrowser extends PullingConsumer {
    static final long PAGE_MEMORY_BYTES = 4 << 20;

    private final ShardHandle shard;
    private final long queueId;
    private final @Nullable String selector;
    private long afterId = -1;
    private boolean finished;

    QueueBrowser(ClientSession session, ShardHandle shard, long queueId, @Nullable String selector, Receiver receiver) {
        super(session, receiver);
        this.shard = shard;
        this.queueId = queueId;
        this.selector = selector;
    }

    @Override
    protected boolean hasMore() {
        return !finished;
    }

    @Override
    protected Future<Void> pull(int maxMessages) {
        return session.reads()
                .read(
                        PAGE_MEMORY_BYTES,
                        QueueBrowser::heapBytes,
                        memoryBytes -> shard.ask(
                                session.loop(),
                                new QueueCommand.Browse(queueId, afterId, maxMessages, selector, memoryBytes)))
                .onSuccess(this::show)
                .mapEmpty();
    }

    static long heapBytes(List<QueuedMessage> page) {
        return page.stream()
                .mapToLong(queued -> 2L * queued.message().sizeBytes())
                .sum();
    }

    private void show(List<QueuedMessage> page) {
        for (QueuedMessage queued : page) {
            boolean waiting = !queued.inFlight()
                    && queued.message().deliverAtMillis() <= session.loop().nowMillis();
            if (waiting && !push(new Seen(Ids.sequence(queued.id()), -1, queued.failures()), queued.message())) {
                return;
            }
            afterId = queued.id();
        }
        if (page.isEmpty() && !isClosed()) {
            finished = true;
            receiver.browsed();
        }
    }
}
