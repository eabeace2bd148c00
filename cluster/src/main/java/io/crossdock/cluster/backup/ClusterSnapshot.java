package io.crossdock.cluster.backup;

import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.engine.journal.FrozenFiles;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/**
 * The files of one backup: each shard's on its leader, and the definitions on this node. One thread uses it, and blocks.
 *
 * <p>Every leader is held before any is released. A held leader applies and acknowledges nothing, so whatever caused a
 * write in the snapshot is in it too, and so the shards are as a crash of all of them at one moment would leave them. A
 * start finishes or rolls back the transactions of that moment.
 */
final class ClusterSnapshot implements Backup.Snapshot {
    private final BackupService service;
    private final Map<Integer, Set<Integer>> shardsByLeader;
    private final String id = UUID.randomUUID().toString();
    private final Map<String, Long> sizes = new LinkedHashMap<>();
    private final Map<String, Integer> nodeByPath = new HashMap<>();
    private Backup.Snapshot definitions = Backup.snapshotOf(List.of());
    private volatile boolean closed;

    /** Freezes this node's definitions. It runs while the shards are held. */
    @FunctionalInterface
    interface Definitions {
        FrozenFiles freeze() throws IOException;
    }

    ClusterSnapshot(BackupService service, Map<Integer, Set<Integer>> shardsByLeader) {
        this.service = service;
        this.shardsByLeader = shardsByLeader;
    }

    /** Close the snapshot if this fails, too. */
    void take(Definitions local) throws IOException {
        List<Map.Entry<Integer, Map<String, Long>>> held = onEachLeader(node -> service.ask(
                        node, new BackupRequest.Hold(id, shardsByLeader.getOrDefault(node, Set.of())))
                .map(files -> Map.entry(node, files)));
        definitions = Backup.snapshotOf(List.of(local.freeze()));
        onEachLeader(node -> service.ask(node, new BackupRequest.Release(id)));

        sizes.putAll(definitions.sizes());
        for (Map.Entry<Integer, Map<String, Long>> files : held) {
            sizes.putAll(files.getValue());
            files.getValue().keySet().forEach(path -> nodeByPath.put(path, files.getKey()));
        }
        service.loop.execute(this::keepAlive);
    }

    private <T> List<T> onEachLeader(Function<Integer, Future<T>> step) throws IOException {
        return Threads.await(
                service.loop, BackupService.TIMEOUT_MILLIS, () -> Calls.map(shardsByLeader.keySet(), step));
    }

    /** A node's files may wait long for their turn. If this does not reach it, reading them fails and says so. */
    private void keepAlive() {
        if (!closed) {
            shardsByLeader.keySet().forEach(node -> service.ask(node, new BackupRequest.Keep(id)));
            service.loop.schedule(BackupService.KEEP_MILLIS / 4, this::keepAlive);
        }
    }

    @Override
    public Map<String, Long> sizes() {
        return sizes;
    }

    @Override
    public ByteBuf read(String path, long offset, int length) throws IOException {
        Integer node = nodeByPath.get(path);
        if (node == null) {
            return definitions.read(path, offset, length);
        }
        BackupRequest.Read read = new BackupRequest.Read(id, path, offset, length);
        return Unpooled.wrappedBuffer(
                Threads.await(service.loop, BackupService.KEEP_MILLIS, () -> service.ask(node, read)));
    }

    /** A node that this does not reach closes its files once they expire. */
    @Override
    public void close() throws IOException {
        closed = true;
        service.loop.execute(
                () -> shardsByLeader.keySet().forEach(node -> service.ask(node, new BackupRequest.Close(id))));
        definitions.close();
    }
}
