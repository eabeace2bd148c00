package io.crossdock.cluster.backup;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.ratis.Group;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.engine.journal.FrozenFiles;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.Shard;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/**
 * The shards that this node leads, as one backup has them. Their writes are held first, then released while their files
 * stay open, and at last the files are closed. It is owned by the loop that it is given.
 */
final class HeldShards {
    /** Clients wait while their shard is held, so a backup whose node has gone silent loses the hold. */
    private static final long MAX_HOLD_MILLIS = 3_000;

    private final Loop loop;
    private final Executor files;
    private final Map<Group<Shard>, Long> terms = new HashMap<>();
    private final Promise<Void> released = Promise.promise();
    private final List<FrozenFiles> frozen = new ArrayList<>();
    private final Future<Backup.Snapshot> snapshot;

    /** {@code files} runs what blocks, in order. */
    HeldShards(Loop loop, Executor files, List<Group<Shard>> shards) {
        this.loop = loop;
        this.files = files;
        loop.schedule(MAX_HOLD_MILLIS, released::tryComplete);
        snapshot = Calls.map(shards, this::hold).map(all -> Backup.snapshotOf(frozen));
    }

    private Future<FrozenFiles> hold(Group<Shard> group) {
        long term = group.division.leadingTerm();
        Shard shard = group.copy();
        if (term < 0 || shard == null) {
            return Future.failedFuture(newLeader(group));
        }
        terms.put(group, term);
        Replica<?> replica = shard.replica();
        return Calls.ask(loop, replica.loop(), () -> replica.hold().compose(held -> replica.freeze()))
                .andThen(ended ->
                        released.future().onComplete(now -> replica.loop().execute(replica::release)))
                .onSuccess(frozen::add)
                // Only with a batch of its own term has a leader applied all that earlier leaders acknowledged.
                .compose(own -> own.stamp().term() == term
                        ? Future.succeededFuture(own)
                        : Future.failedFuture(newLeader(group)));
    }

    Future<Map<String, Long>> sizes() {
        return snapshot.map(Backup.Snapshot::sizes);
    }

    /** A deposed leader may not know it yet, while its successor acknowledges writes. So a majority confirms each lead. */
    Future<Boolean> release() {
        if (!released.tryComplete()) {
            throw Refusal.unavailable("the shards could not all be held within " + MAX_HOLD_MILLIS + " ms");
        }
        return confirm(loop, terms);
    }

    /** Fails unless this node still leads each group in that term. */
    static Future<Boolean> confirm(Loop loop, Map<Group<Shard>, Long> terms) {
        return Calls.map(
                        terms.entrySet(),
                        led -> Calls.ask(loop, loop, led.getKey().division::confirmLead)
                                .compose(confirmed ->
                                        confirmed && led.getKey().division.leadingTerm() == led.getValue()
                                                ? Future.succeededFuture()
                                                : Future.failedFuture(newLeader(led.getKey()))))
                .map(true);
    }

    static Refusal newLeader(Group<?> group) {
        return Refusal.unavailable(group.name() + " is changing its leader");
    }

    Future<byte[]> read(String path, long offset, int length) {
        return snapshot.compose(
                open -> Calls.offLoop(loop, files, () -> ByteBufUtil.getBytes(open.read(path, offset, length))));
    }

    Future<Boolean> close() {
        released.tryComplete();
        return snapshot.transform(ended -> Calls.offLoop(loop, files, () -> {
            Backup.snapshotOf(frozen).close();
            return true;
        }));
    }
}
