package io.crossdock.cluster.transport;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** Each node's address, for any thread. One that a node reports holds until the cluster metadata changes its entry. */
public final class Addresses {
    private final Map<Integer, Endpoint> current = new HashMap<>();
    private Map<Integer, Endpoint> listed = Map.of();
    private int lastId;

    synchronized void heard(int node, Endpoint address) {
        current.put(node, address);
    }

    /** Takes the members, and the highest id that was ever given. */
    public synchronized void setListed(Map<Integer, Endpoint> members, int lastIdGiven) {
        if (lastIdGiven < lastId) {
            return;
        }
        members.forEach((node, address) -> {
            if (!current.containsKey(node) || (listed.containsKey(node) && !address.equals(listed.get(node)))) {
                current.put(node, address);
            }
        });
        listed = members;
        lastId = lastIdGiven;
        current.keySet().removeIf(this::wasRemoved);
    }

    synchronized boolean wasRemoved(int node) {
        return node > 0 && node <= lastId && !listed.containsKey(node);
    }

    public synchronized Map<Integer, Endpoint> all() {
        return new TreeMap<>(current);
    }
}
