package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.queue.QueueHost;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where a node may lead one shard, on that shard's loop. It follows the definitions of the shard's queues and logs
 * whether or not it leads, so that it can begin to at any time. The methods that take news are for any thread.
 */
public final class ShardHost {
    public final int index;
    public final TurnLoop loop;
    private final QueueHost.Neighbours neighbours;
    private final Map<Long, QueueDefinition> queues = new TreeMap<>();
    private final Map<Long, LogDefinition> logs = new TreeMap<>();
    private volatile @Nullable ShardLeader leader;
    private Runnable onCatalog = () -> {};
    private long catalogVersion = -1;
    private long lastId;

    public ShardHost(int index, TurnLoop loop, QueueHost.Neighbours neighbours) {
        this.index = index;
        this.loop = loop;
        this.neighbours = neighbours;
    }

    public void define(QueueDefinition queue) {
        hear(() -> queues.put(queue.id(), queue), leading -> leading.queues.define(queue));
    }

    public void dropQueue(long queueId) {
        hear(() -> queues.remove(queueId), leading -> leading.queues.drop(queueId));
    }

    public void define(LogDefinition log) {
        hear(() -> logs.put(log.id(), log), leading -> leading.logs.define(log));
    }

    public void dropLog(long logId) {
        hear(() -> logs.remove(logId), leading -> leading.logs.drop(logId));
    }

    /** It has been told everything up to this version. */
    public void reach(long version, long lastIdGiven) {
        loop.execute(() -> {
            catalogVersion = version;
            lastId = lastIdGiven;
            onCatalog.run();
        });
    }

    private void hear(Runnable note, java.util.function.Consumer<ShardLeader> pass) {
        loop.execute(() -> {
            note.run();
            ShardLeader leading = leader;
            if (leading != null && leading.failure() == null) {
                pass.accept(leading);
            }
        });
    }

    public long catalogVersion() {
        return catalogVersion;
    }

    /** Runs whenever {@link #catalogVersion} has grown. */
    public void onCatalog(Runnable task) {
        onCatalog = task;
    }

    /** Whether it knows every queue and log that the shard's records name. */
    public boolean canLead(Shard shard) {
        return catalogVersion >= shard.state.callers.catalogVersion;
    }

    /** Without proposals, the node is alone. */
    public ShardLeader lead(Shard shard, @Nullable Proposals proposals) {
        assert loop.isCurrent() : "a shard is used off its loop";
        ShardLeader next = new ShardLeader(shard, proposals, neighbours, this::catalogVersion);
        queues.values().forEach(next.queues::define);
        logs.values().forEach(next.logs::define);
        leader = next;
        next.start(lastId);
        return next;
    }

    /** The latest, which may have stopped. From any thread. */
    public @Nullable ShardLeader leader() {
        return leader;
    }
}
