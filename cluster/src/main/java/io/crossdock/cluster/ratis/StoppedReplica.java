package io.crossdock.cluster.ratis;

import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.journal.Stamp;
import io.crossdock.core.engine.shard.Shard;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.Function;

/** A replica that is opened from its files while no Raft server runs. One thread uses it, and every method blocks. */
public final class StoppedReplica<C extends Closeable> implements Closeable {
    private final GroupKind<C> kind;
    private final LocalReplica<C> local;
    private final C copy;
    private final Replica<?> replica;

    /** The message of an exception says why the files are of no use. */
    private StoppedReplica(GroupKind<C> kind, NodeResources resources, boolean seed) throws IOException {
        this.kind = kind;
        local = new LocalReplica<>(kind, resources.storage(), resources.folder().root());
        local.openOnce(seed);
        C usable = local.usable();
        if (usable == null) {
            local.close();
            throw new IOException("it has no replica of " + kind.folder());
        }
        copy = usable;
        replica = kind.replicaOf(usable);
    }

    /** A {@code seed} is a single node's folder, whose files need not have been written through Raft. */
    public static StoppedReplica<CatalogReplica> definitions(NodeResources resources, boolean seed) throws IOException {
        return new StoppedReplica<>(
                GroupKind.definitions(resources.storage(), resources.loops().get(0)), resources, seed);
    }

    public static StoppedReplica<Shard> shard(NodeResources resources, int index, boolean seed) throws IOException {
        return new StoppedReplica<>(
                GroupKind.shard(resources.storage(), resources.loops().get(0), index), resources, seed);
    }

    /** Runs the work on the replica's loop, and waits for it. */
    public <T> T call(Function<C, Future<T>> work) {
        return Blocking.on(kind.loop(), () -> work.apply(copy));
    }

    /** How far the replica would get with {@link #replay}. */
    public StoredLog.Position reach(StoredLog log) throws IOException {
        return log.readAfter(position(), batch -> {});
    }

    /** Applies the rest of the log, as this node would if it were elected, and stops the replica. That includes what it did not know to be committed. */
    public void replay(StoredLog log) throws IOException {
        log.readAfter(position(), batch -> {
            try {
                local.write(batch, () -> replica.failure() != null, () -> {});
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException("interrupted before a batch was stored", e);
            }
        });
        // Closing syncs what is queued, but hides a failure, which only the checkpoint then shows.
        call(any -> replica.close());
        if (replica.checkpointed().index() < local.neededIndex()) {
            throw new IOException(kind.folder() + " could not be written");
        }
    }

    private StoredLog.Position position() {
        return new StoredLog.Position(replica.stamp().term(), replica.stamp().index());
    }

    /** Forgets the replica's place in an earlier cluster's Raft log, since a new cluster counts its entries from zero. */
    public void unstamp() throws IOException {
        if (!replica.stamp().equals(Stamp.NONE) || !replica.checkpointed().equals(Stamp.NONE)) {
            call(any -> {
                Promise<Void> stored = Promise.promise();
                ByteBuf onlyStamp = Unpooled.wrappedBuffer(new byte[Stamp.SIZE_BYTES]);
                replica.follow(Stamp.NONE, onlyStamp, true, refusal -> stored.complete(null, refusal));
                return stored.future().compose(done -> replica.close());
            });
            // The Raft log is purged up to the checkpoint's stamp, so the old one must be gone from there too.
            if (!replica.checkpointed().equals(Stamp.NONE)) {
                throw new IOException("a checkpoint of " + kind.folder() + " could not be written");
            }
        }
    }

    @Override
    public void close() throws IOException {
        local.close();
    }
}
