package io.crossdock.core.engine.log.remote;

import io.crossdock.api.Refusal;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.core.engine.disk.ObjectStore;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A node's object store, with the threads and the cache through which its shards use it. Any thread may call it. */
public final class RemoteStorage {
    /** Of a broker without a store. */
    public static final RemoteStorage NONE =
            new RemoteStorage(null, new Threads(Runnable::run, Runnable::run, Runnable::run), 0, () -> 0);

    /**
     * None of them is a thread that local reads or writes need.
     *
     * @param uploads also list and delete
     * @param downloads fill the cache
     * @param readers decode what is in the cache
     */
    public record Threads(Executor uploads, Executor downloads, Executor readers) {}

    final Threads threads;
    final BlockCache cache;
    private final @Nullable ObjectStore store;
    private final LongSupplier random;
    private final Set<Archiver> archivers = ConcurrentHashMap.newKeySet();

    public RemoteStorage(@Nullable ObjectStore store, Threads threads, long cacheBytes, LongSupplier random) {
        this.store = store;
        this.threads = threads;
        this.random = random;
        cache = new BlockCache(cacheBytes, threads.downloads());
    }

    public boolean exists() {
        return store != null;
    }

    public ObjectStore store() {
        if (store == null) {
            throw Refusal.unavailable("this node has no object store; set objectStore.url");
        }
        return store;
    }

    /** A text that no other attempt, leader or broker uses. */
    String newToken() {
        return HexFormat.of().toHexDigits(random.getAsLong());
    }

    Set<Archiver> archivers() {
        return archivers;
    }

    /** Of the shards that this node leads, as of a second ago. */
    public List<ObjectStoreAdmin.Shard> recentStatus() {
        return archivers.stream().map(Archiver::recentStatus).toList();
    }
}
