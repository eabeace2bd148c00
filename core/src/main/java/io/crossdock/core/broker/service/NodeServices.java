package io.crossdock.core.broker.service;

import io.crossdock.api.Loop;
import io.crossdock.core.broker.lock.Locks;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Tells the services of every namespace which shards this node leads. Owned by the first loop. */
public final class NodeServices {
    private final Loop loop;
    private final Set<ShardServices> all = new LinkedHashSet<>();
    private final Set<Integer> led = new TreeSet<>();
    private boolean stopped;

    public NodeServices(Loop loop) {
        this.loop = loop;
    }

    public ShardServices open(Locks locks) {
        ShardServices services = new ShardServices(loop, locks);
        all.add(services);
        led.forEach(services::lead);
        if (stopped) {
            services.stop();
        }
        return services;
    }

    /** For a namespace that has been deleted. */
    public Future<Void> close(ShardServices services) {
        all.remove(services);
        return services.close();
    }

    public void lead(int shard) {
        led.add(shard);
        all.forEach(services -> services.lead(shard));
    }

    public void resign(int shard) {
        led.remove(shard);
        all.forEach(services -> services.resign(shard));
    }

    /** A node has gone, and its locks on this shard are free. */
    public void nodeLost(int shard) {
        all.forEach(services -> services.nodeLost(shard));
    }

    /** A node has gone, and its locks on every shard that can be reached are free. */
    public void nodeLost() {
        all.forEach(ShardServices::nodeLost);
    }

    /** Has the services of the shards that this node leads clear up, as after the loss of a node. */
    public void lookAgain() {
        List.copyOf(led).forEach(this::nodeLost);
    }

    /** Stops every service for good, even if this node is elected afterwards. */
    public Future<Void> stop() {
        stopped = true;
        return Calls.forEach(all, ShardServices::stop);
    }

    /** Call it once the adapters have stopped. */
    public Future<Void> close() {
        stopped = true;
        return Calls.forEach(all, ShardServices::close);
    }
}
