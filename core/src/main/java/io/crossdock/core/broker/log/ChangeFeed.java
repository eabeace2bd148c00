package io.crossdock.core.broker.log;

import io.crossdock.api.Futures;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One reader's interests in the shards. Its question to a quiet shard stays open from one fetch to the next. */
final class ChangeFeed implements Partitions.Changes, ClientSession.Resource {
    private static final class Interest {
        final long key;
        final Set<PartitionId> followed = new HashSet<>();
        final List<PartitionId> added = new ArrayList<>();
        final List<PartitionId> removed = new ArrayList<>();
        boolean registered;
        int unanswered;

        Interest(long key) {
            this.key = key;
        }
    }

    private final Shards shards;
    private final ClientSession session;
    private final SessionPartitions partitions;
    private final Listener listener;
    private final Map<Integer, Interest> byShard = new HashMap<>();
    private boolean closed;

    ChangeFeed(Shards shards, ClientSession session, SessionPartitions partitions, Listener listener) {
        this.shards = shards;
        this.session = session;
        this.partitions = partitions;
        this.listener = listener;
    }

    @Override
    public void watch(LogRef log, int partition) {
        int shard = partitions.shardOf(Action.RECEIVE, log, partition);
        Interest interest = byShard.computeIfAbsent(shard, unused -> new Interest(session.newId()));
        PartitionId id = new PartitionId(log.id(), partition);
        if (interest.followed.add(id)) {
            interest.added.add(id);
        }
    }

    @Override
    public void poll() {
        for (int shard : List.copyOf(byShard.keySet())) {
            Interest interest = byShard.get(shard);
            if (!closed && interest != null && (interest.unanswered == 0 || !interest.added.isEmpty())) {
                ask(shard, interest);
            }
        }
    }

    private void ask(int shard, Interest interest) {
        var command = new LogCommand.AwaitChanges(
                interest.key, !interest.registered, List.copyOf(interest.added), List.copyOf(interest.removed));
        interest.added.clear();
        interest.removed.clear();
        interest.registered = true;
        interest.unanswered++;
        // The answer takes a turn of its own, so that the listener never runs within a call to this feed.
        Futures.on(session.loop(), shards.get(shard).ask(session.loop(), command))
                .onComplete(answer -> {
                    interest.unanswered--;
                    if (closed || !interest.equals(byShard.get(shard))) {
                        return;
                    }
                    if (answer.failed()) {
                        byShard.remove(shard);
                        interest.followed.forEach(id -> listener.changed(id.logId(), id.index()));
                        return;
                    }
                    for (PartitionId id : answer.result()) {
                        if (!listener.changed(id.logId(), id.index()) && interest.followed.remove(id)) {
                            interest.removed.add(id);
                        }
                    }
                });
    }

    @Override
    public void close() {
        session.forget(this);
        if (!closed) {
            closed = true;
            byShard.forEach(
                    (shard, interest) -> shards.get(shard).ask(session.loop(), new LogCommand.Unwatch(interest.key)));
        }
    }

    @Override
    public Future<Void> release() {
        close();
        return Futures.done();
    }
}
