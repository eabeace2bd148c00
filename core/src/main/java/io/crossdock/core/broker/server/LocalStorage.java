package io.crossdock.core.broker.server;

import io.crossdock.api.Settings;
import io.crossdock.api.log.Codecs;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.config.StoreSettings;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.broker.storage.ObjectStores;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.ObjectStore;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.journal.LocalJournal;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.log.remote.RemoteStorage;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.shard.Storage;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Storage in a data folder on this machine, with the threads that block on it. */
final class LocalStorage {
    /** Segments of 16 MiB. */
    private static final int REGION_BITS = 24;

    private static final long SPACE_CHECK_MILLIS = 200;
    private static final long STOP_SECONDS = 10;
    private static final int UPLOADS = 4;
    private static final int DOWNLOADS = 8;
    private static final int REMOTE_READERS = 4;
    private static final long MIN_REMOTE_CACHE_BYTES = 4 << 20;

    private final List<ExecutorService> threads = new CopyOnWriteArrayList<>();
    private final Map<String, Workers> workersByName = new ConcurrentHashMap<>();

    /** A stop does not wait for these, since the store may be silent. They change no local file. */
    private final List<ExecutorService> remoteThreads = new ArrayList<>();

    private final Storage storage;

    LocalStorage(Settings settings, DataFolder folder, MemoryBudget memory, MessageCodec messages, Codecs codecs)
            throws IOException {
        Disk disk = folder.disk();
        Pressure pressure = new Pressure();
        FreeSpace space = new FreeSpace(
                disk, pressure, settings.get(BrokerSettings.MIN_FREE_DISK), settings.get(BrokerSettings.RESERVE));
        space.keepForStandby(StandbySettings.isOn(settings) ? settings.get(StandbySettings.CATCH_UP_LOG) : 0);
        long cacheBytes = settings.get(BrokerSettings.CACHE);
        long salt = folder.format().salt();
        storage = new Storage(
                disk,
                (path, workers) -> new LocalJournal(disk, path, REGION_BITS, salt, space, workers),
                name -> workersByName.computeIfAbsent(name, this::newWorkers),
                space,
                pressure,
                memory,
                messages,
                codecs,
                (cacheBytes > 0
                                ? cacheBytes
                                : Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 16))
                        / folder.format().shards(),
                BrokerSettings.queueShareBytes(settings, disk.totalBytes()),
                disk.totalBytes() / 100 * settings.get(BrokerSettings.NAMESPACE_PERCENT),
                settings.get(BrokerSettings.CHECKPOINT_INTERVAL).toMillis(),
                remote(settings));
        space.check();
        watchFreeSpace();
    }

    Storage storage() {
        return storage;
    }

    private RemoteStorage remote(Settings settings) {
        ObjectStore store = ObjectStores.open(settings);
        if (store == null) {
            return RemoteStorage.NONE;
        }
        long cacheBytes = settings.get(StoreSettings.CACHE) > 0
                ? settings.get(StoreSettings.CACHE)
                : Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 32);
        var pools = new RemoteStorage.Threads(
                pool("store-upload", UPLOADS), pool("store-download", DOWNLOADS), pool("store-reader", REMOTE_READERS));
        return new RemoteStorage(
                store, pools, Math.max(MIN_REMOTE_CACHE_BYTES, cacheBytes), new SecureRandom()::nextLong);
    }

    private Executor pool(String name, int size) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                size,
                size,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                named(name),
                new ThreadPoolExecutor.DiscardPolicy());
        pool.allowCoreThreadTimeOut(true);
        remoteThreads.add(pool);
        return pool;
    }

    private Workers newWorkers(String name) {
        return new Workers(thread(name + "-writer"), thread(name + "-reader"), thread(name + "-housekeeper"));
    }

    private void watchFreeSpace() {
        ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor(named("disk-watcher"));
        threads.add(watcher);
        watcher.scheduleWithFixedDelay(
                () -> {
                    storage.space().check();
                    storage.space().fillReserve();
                },
                SPACE_CHECK_MILLIS,
                SPACE_CHECK_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    /** Tasks that come after the stop are dropped, like those for a stopped loop. */
    private Executor thread(String name) {
        var discard = new ThreadPoolExecutor.DiscardPolicy();
        ExecutorService thread =
                new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), named(name), discard);
        threads.add(thread);
        return thread;
    }

    static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, "crossdock-" + name);
            thread.setDaemon(true);
            return thread;
        };
    }

    /** Never interrupts a local thread, since that closes the file that a thread is using. */
    void stopThreads() {
        remoteThreads.forEach(ExecutorService::shutdownNow);
        threads.forEach(ExecutorService::shutdown);
        if (storage.remote().exists()) {
            storage.remote().store().close();
        }
        try {
            for (ExecutorService thread : threads) {
                thread.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
