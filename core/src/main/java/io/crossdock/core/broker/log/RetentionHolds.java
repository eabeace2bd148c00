package io.crossdock.core.broker.log;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.ShardService;
import io.crossdock.api.StateChange;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.core.broker.bridge.Jobs;
import io.crossdock.core.broker.session.GroupName;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.ShardCursors;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has retention on one shard wait for outbound bridges. A bridge's cursors are on its group's shard, and retention runs on
 * each partition's. So this shard's owner copies the lowest cursors here, every second while there are any. A copy that is
 * late only keeps records longer. Owned by one loop.
 */
public final class RetentionHolds implements ShardService {
    private static final Logger LOG = LoggerFactory.getLogger(RetentionHolds.class);
    private static final long INTERVAL_MILLIS = 1_000;

    /** One namespace, whose bridges may also read the logs that it has borrowed. */
    public record Bridged(Catalog catalog, Shards shards, Jobs jobs) {}

    private final BrokerCatalog broker;
    private final Shards shards;
    private final Supplier<Stream<Bridged>> namespaces;
    private final Loop loop;
    private final int index;
    private final Runnable watcher;
    private Loop.@Nullable Timer timer;
    private boolean running;
    private boolean busy;
    private boolean due;

    public RetentionHolds(
            BrokerCatalog broker, Shards shards, Supplier<Stream<Bridged>> namespaces, Loop loop, int index) {
        this.index = index;
        this.broker = broker;
        this.shards = shards;
        this.namespaces = namespaces;
        this.loop = loop;
        this.watcher = () -> loop.execute(this::update);
    }

    @Override
    public Future<Void> start() {
        running = true;
        broker.resourceWatchers().add(watcher);
        update();
        return Futures.done();
    }

    @Override
    public Future<Void> stop() {
        running = false;
        broker.resourceWatchers().remove(watcher);
        return Futures.done();
    }

    private void update() {
        due = busy;
        if (busy || !running) {
            return;
        }
        busy = true;
        boolean any = namespaces
                .get()
                .flatMap(each -> each.jobs().readers().stream())
                .anyMatch(reader -> reader.queue().startsWith(LogGroups.QUEUE_PREFIX));
        Calls.attempt(this::lowestCursors).compose(this::copy).onComplete(done -> {
            busy = false;
            if (done.failed()) {
                String why = done.cause().getMessage();
                LOG.debug("Retention was not told how far the bridges are: {}", why);
            }
            if (timer != null) {
                timer.cancel();
            }
            timer = due || any || done.failed() ? loop.schedule(due ? 1 : INTERVAL_MILLIS, this::update) : null;
        });
    }

    private record Hold(LogDefinition log, long[] offsets) {}

    private Future<Collection<Hold>> lowestCursors() {
        Map<Long, Hold> lowest = new HashMap<>();
        return Futures.forEach(
                        namespaces.get(),
                        each -> Calls.forEach(each.jobs().readers(), reader -> lower(lowest, each, reader)))
                .map(done -> lowest.values());
    }

    private Future<?> lower(Map<Long, Hold> lowest, Bridged namespace, Jobs.Reader reader) {
        QueueDefinition queue = namespace.catalog().queue(reader.queue());
        GroupName group = GroupName.of(reader.queue());
        LogDefinition log = group == null ? null : namespace.catalog().log(group.log());
        if (log == null || !log.shards().contains(index)) {
            return Futures.done();
        }
        long[] none = new long[log.partitions()];
        Arrays.fill(none, Long.MAX_VALUE);
        long[] offsets =
                lowest.computeIfAbsent(log.id(), unused -> new Hold(log, none)).offsets();
        // A new bridge has yet to make its group, which will start at the log's start.
        Future<Map<String, byte[]>> stored = queue == null
                ? Future.succeededFuture(Map.of())
                : GroupState.of(namespace.shards().placement(), queue).read(shards, loop);
        return stored.andThen(read -> Arrays.setAll(
                offsets, i -> Math.min(offsets[i], read.succeeded() ? ShardCursors.offset(read.result(), i) : 0)));
    }

    /** Writes what has moved, and clears the holds of logs that no bridge reads any more. */
    private Future<Void> copy(Collection<Hold> wanted) {
        ShardHandle shard = shards.get(index);
        String prefix = ShardCursors.HOLD_PREFIX;
        return shard.ask(loop, new StoreCommand.ReadAllState(prefix, null, Integer.MAX_VALUE))
                .compose(held -> {
                    Map<String, Map<String, byte[]>> stale = new HashMap<>(held);
                    List<Op> ops = new ArrayList<>();
                    wanted.forEach(hold -> {
                        LogDefinition log = hold.log();
                        long[] offsets = hold.offsets();
                        Map<String, byte[]> stored = stale.remove(String.valueOf(log.id()));
                        for (int partition = 0; partition < offsets.length; partition++) {
                            if (log.shards().get(partition) == index
                                    && (stored == null
                                            || ShardCursors.offset(stored, partition) != offsets[partition])) {
                                ops.add(ShardCursors.put(prefix + log.id(), partition, offsets[partition]));
                            }
                        }
                    });
                    stale.keySet().forEach(logId -> ops.add(new Op.Change(StateChange.clear(prefix + logId))));
                    return ops.isEmpty() || !running
                            ? Future.succeededFuture()
                            : shard.ask(loop, new StoreCommand.Commit(ops)).mapEmpty();
                });
    }
}
