package io.crossdock.api;

import io.vertx.core.Future;
import java.util.Map;
import java.util.TreeMap;

/**
 * The nodes that serve now, as this one knows them. A single node is a cluster of one. Any loop may call it.
 *
 * <p>Every name belongs to a shard, and the node that leads the shard is its owner; see {@link ShardService}.
 */
public interface Cluster {
    /** The fact that gives the host at which other nodes reach a node. */
    String HOST = "host";

    /** The fact that a node has opened its listeners. */
    String LISTENING = "listening";

    /** The fact that says what a node does with clients: {@link #TAKEN}, {@link #LEAVING} or {@link #GONE}. */
    String CLIENTS = "clients";

    String TAKEN = "taken";
    String LEAVING = "leaving";
    String GONE = "gone";
    /** Node ids are positive, and stay the same across restarts and addresses. */
    int self();

    /** How many shards there are. They are numbered from zero. */
    int shards();

    /** The shard of a lock, a queue or a group of stored state that has this name. */
    int shardOf(String name);

    /** The node that leads the shard, or zero while none is known. */
    int ownerOf(int shard);

    /** The latest leader epoch of the shard that this node knows, or -1. It rises with each new owner, and is zero on a single node. */
    default long leaderEpochOf(int shard) {
        return 0;
    }

    /**
     * Asks an adapter's service on a shard, wherever that runs. The request is repeated if the shard changes its owner
     * first. It fails with {@link Reason#UNAVAILABLE} if the shard is away.
     */
    Future<byte[]> callService(Loop from, String adapter, int shard, byte[] request);

    /** How many nodes belong to it, whether or not they serve, apart from those that are being removed. */
    int members();

    /** What each node that has opened its listeners has announced, by node id. */
    Map<Integer, Map<String, String>> facts();

    /** The same, of only those nodes to which a client may be sent. */
    default Map<Integer, Map<String, String>> takingClients() {
        Map<Integer, Map<String, String>> nodes = new TreeMap<>(facts());
        nodes.values().removeIf(facts -> !facts.getOrDefault(CLIENTS, TAKEN).equals(TAKEN));
        return nodes;
    }

    /** Core announces {@code HOST:PORT} under each listener's name. Start other keys with the adapter's. */
    void announce(String key, String value);
}
