package io.crossdock.api;

import java.util.Map;
import java.util.TreeMap;

/**
 * The nodes that serve now, as this one knows them. A single node is a cluster of one. Any loop may call it.
 *
 * <p>One of them is the <em>steward</em>, which does what must be done in one place; see {@link Adapter#takeCharge}.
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

    int steward();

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
