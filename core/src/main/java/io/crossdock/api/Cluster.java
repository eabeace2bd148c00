package io.crossdock.api;

import java.util.Map;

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
    /** Node ids are positive, and stay the same across restarts and addresses. */
    int self();

    int steward();

    /** How many nodes belong to it, whether or not they serve, apart from those that are being removed. */
    int members();

    /** What each node that has opened its listeners has announced, by node id. */
    Map<Integer, Map<String, String>> facts();

    /** Core announces {@code HOST:PORT} under each listener's name. Start other keys with the adapter's. */
    void announce(String key, String value);
}
