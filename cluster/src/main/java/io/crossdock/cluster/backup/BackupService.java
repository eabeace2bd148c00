package io.crossdock.cluster.backup;

import static io.crossdock.cluster.backup.BackupRequest.CODEC;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.ratis.Group;
import io.crossdock.cluster.transport.Requests;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Transport;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.Shard;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** Sends and answers {@link BackupRequest}s. It is owned by the transport's loop. */
final class BackupService {
    static final int TIMEOUT_MILLIS = 10_000;

    /** Disk space is not reclaimed while files are open, so those of a backup that has gone silent are closed. */
    static final long KEEP_MILLIS = 60_000;

    private record Kept(HeldShards shards, Loop.Timer expiry) {}

    final Loop loop;
    private final Transport transport;
    private final Requests requests;
    private final List<Group<Shard>> shards;
    private final Executor files = Threads.single("backup-files");
    private final LedTails tails;
    private final BooleanSupplier stoodDown;
    private final Map<String, Kept> backups = new HashMap<>();

    BackupService(Transport transport, List<Group<Shard>> shards, BooleanSupplier stoodDown) {
        this.transport = transport;
        this.shards = shards;
        loop = transport.loop(Transport.Purpose.BACKUP);
        tails = new LedTails(loop, files, shards);
        this.stoodDown = stoodDown;
        requests = new Requests(transport, Transport.Purpose.BACKUP, TIMEOUT_MILLIS);
        Requests.serve(transport, Transport.Purpose.BACKUP, this::reply);
    }

    @SuppressWarnings("unchecked") // A request's type names that of its answer.
    <T> Future<T> ask(int node, BackupRequest<T> request) {
        if (node == transport.node()) {
            return (Future<T>) answer(request);
        }
        return requests.ask(node, encode(request)).compose(bytes -> {
            BackupRequest.Reply reply = CODEC.read(bytes, BackupRequest.Reply.class);
            return reply.refusal() == null
                    ? Future.succeededFuture((T) reply.value())
                    : Future.failedFuture(reply.refusal());
        });
    }

    private Future<ByteBuf> reply(ByteBuf question) {
        return answer(CODEC.read(question, BackupRequest.class))
                .map(value -> new BackupRequest.Reply(value, null))
                .otherwise(failure ->
                        new BackupRequest.Reply(null, Refusal.unavailable(String.valueOf(failure.getMessage()))))
                .map(BackupService::encode);
    }

    private static ByteBuf encode(Object value) {
        return Unpooled.wrappedBuffer(CODEC.encode(value));
    }

    private Future<?> answer(BackupRequest<?> request) {
        return Calls.attempt(() -> run(request).map(Object.class::cast));
    }

    private Future<?> run(BackupRequest<?> request) {
        if (request instanceof BackupRequest.Pause pause) {
            return tails.pause(pause);
        } else if (request instanceof BackupRequest.Resume) {
            return tails.resume(request.id());
        } else if (request instanceof BackupRequest.ReadJournal read) {
            return tails.read(read);
        } else if (request instanceof BackupRequest.HasStoodDown) {
            return Future.succeededFuture(stoodDown.getAsBoolean());
        } else if (request instanceof BackupRequest.Hold hold) {
            List<Group<Shard>> led = hold.shards().stream().map(shards::get).toList();
            return keep(hold.id(), new HeldShards(loop, files, led)).sizes();
        }
        Kept kept = backups.remove(request.id());
        if (kept == null) {
            throw Refusal.unavailable("node " + transport.node() + " no longer has the backup's files");
        }
        kept.expiry().cancel();
        if (request instanceof BackupRequest.Close) {
            return kept.shards().close();
        }
        HeldShards held = keep(request.id(), kept.shards());
        if (request instanceof BackupRequest.Read read) {
            return held.read(read.path(), read.offset(), read.length());
        }
        return request instanceof BackupRequest.Release ? held.release() : Future.succeededFuture(true);
    }

    private HeldShards keep(String id, HeldShards held) {
        backups.put(id, new Kept(held, loop.schedule(KEEP_MILLIS, () -> answer(new BackupRequest.Close(id)))));
        return held;
    }
}
