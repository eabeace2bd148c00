package io.crossdock.core.broker.session;

import io.crossdock.api.Client;
import io.crossdock.api.Loop;
import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An adapter's stored state. Each group is stored under its namespace and the adapter's name, and placed on a shard by its own. */
public record SessionState(Shards shards, Loop loop, Client client) implements StateStore {
    private static final char SEPARATOR = '/';

    public static StateChange scoped(Client client, StateChange change) {
        return new StateChange(client.protocol() + SEPARATOR + change.group(), change.key(), change.value());
    }

    public static void add(Work work, StateChange scoped, Placement placement) {
        work.add(
                placement.ofGroup(scoped.group().substring(scoped.group().indexOf(SEPARATOR) + 1)),
                new Op.Change(stored(scoped, placement)));
    }

    /** A scoped change as its shard stores it. */
    public static StateChange stored(StateChange scoped, Placement placement) {
        return new StateChange(
                StoredState.prefix(placement.namespace()) + scoped.group(), scoped.key(), scoped.value());
    }

    @Override
    public Future<Map<String, byte[]>> read(String group) {
        return shards.get(shards.placement().ofGroup(group)).ask(loop, new StoreCommand.ReadState(prefix() + group));
    }

    @Override
    public Future<Map<String, Map<String, byte[]>>> readAll() {
        return Calls.map(shards.indexes(), this::readShard).map(parts -> {
            Map<String, Map<String, byte[]>> all = new TreeMap<>();
            parts.forEach(all::putAll);
            return all;
        });
    }

    @Override
    public Future<Map<String, Map<String, byte[]>>> readShard(int shard) {
        return readShard(shard, null, Integer.MAX_VALUE);
    }

    @Override
    public Future<Map<String, Map<String, byte[]>>> readShard(int shard, @Nullable String after, int limit) {
        return shards.get(shard).ask(loop, new StoreCommand.ReadAllState(prefix(), after, limit));
    }

    @Override
    public Future<Void> write(List<StateChange> changes) {
        Work work = new Work();
        changes.forEach(change -> add(work, scoped(client, change), shards.placement()));
        return shards.unlessAway(loop, work.byShard().keySet(), shards.commit(loop, work))
                .mapEmpty();
    }

    private String prefix() {
        return StoredState.prefix(shards.placement().namespace()) + client.protocol() + SEPARATOR;
    }
}
