package io.crossdock.core.broker.server;

import io.crossdock.api.Cluster;
import io.crossdock.api.Loop;
import io.crossdock.core.broker.diagnostics.NodeQuery;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.engine.catalog.Placement;
import io.vertx.core.Future;
import java.util.Map;

/** The cluster as one namespace sees it: the same nodes, with its own placement of names and its own services. */
record NamespaceLinks(NodeLinks links, Placement placement) implements Cluster, Duty.Owners, NodeQuery.Broadcast {
    @Override
    public int self() {
        return links.self();
    }

    @Override
    public int shards() {
        return placement.shards();
    }

    @Override
    public int shardOf(String name) {
        return placement.ofGroup(name);
    }

    @Override
    public int ownerOf(int shard) {
        return links.ownerOf(shard);
    }

    @Override
    public long leaderEpochOf(int shard) {
        return links.leaderEpochOf(shard);
    }

    @Override
    public int members() {
        return links.members();
    }

    @Override
    public Map<Integer, Map<String, String>> facts() {
        return links.facts();
    }

    @Override
    public void announce(String key, String value) {
        links.announce(key, value);
    }

    @Override
    public Future<byte[]> callService(Loop from, String adapter, int shard, byte[] request) {
        return links.callService(from, placement.namespace(), adapter, shard, request);
    }

    @Override
    public <T> Future<T> askOwner(Loop from, int shard, Duty<T> duty) {
        return links.askOwner(from, placement.namespace(), shard, duty);
    }

    @Override
    public <T> Future<Map<Integer, T>> askEveryNode(Loop from, NodeQuery<T> query) {
        return links.askEveryNode(from, placement.namespace(), query);
    }
}
