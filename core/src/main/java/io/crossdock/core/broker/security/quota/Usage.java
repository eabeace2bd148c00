package io.crossdock.core.broker.security.quota;

import io.crossdock.api.admin.UserSettings;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * What counts against the limits that hold across a cluster: on this node, and on the others as they last told. Every
 * decision is made here, from memory, so a node that hears nothing holds each limit by itself. Any thread may use it.
 */
public final class Usage {
    /** One node's use, only of what has a limit. Rates are in messages each second. */
    public record Figures(
            Map<String, Integer> connections, Map<String, Double> userRates, Map<String, Double> listenerRates) {
        public static final Figures NONE = new Figures(Map.of(), Map.of(), Map.of());
    }

    private record Open(int count, boolean limited) {}

    public final SharedRates userRates = new SharedRates();
    public final SharedRates listenerRates = new SharedRates();
    private final Map<String, Open> connections = new ConcurrentHashMap<>();
    private volatile Map<String, Integer> elsewhere = Map.of();

    /** Throws a refusal at the limit, which is none if it is zero. */
    public void connect(String user, long limit) {
        connections.compute(user, (same, open) -> {
            int count = open == null ? 0 : open.count();
            if (limit > 0 && count + connectionsElsewhere(user) >= limit) {
                throw Quota.reached(user, UserSettings.MAX_CONNECTIONS, limit);
            }
            return new Open(count + 1, limit > 0);
        });
    }

    /** The user may have been given a limit, against which its open connections count too. */
    public void setLimit(String user, long limit) {
        connections.computeIfPresent(user, (same, open) -> new Open(open.count(), limit > 0));
    }

    public void disconnect(String user) {
        connections.computeIfPresent(
                user, (same, open) -> open.count() == 1 ? null : new Open(open.count() - 1, open.limited()));
    }

    /** Those on this node. */
    public int connections(String user) {
        Open open = connections.get(user);
        return open == null ? 0 : open.count();
    }

    public int connectionsElsewhere(String user) {
        return elsewhere.getOrDefault(user, 0);
    }

    /** This node's figures, for the others. It takes time for each user, so keep it off the event loops. */
    public Figures sample() {
        Map<String, Integer> limited = new HashMap<>();
        connections.forEach((user, open) -> {
            if (open.limited()) {
                limited.put(user, open.count());
            }
        });
        return new Figures(limited, userRates.sample(), listenerRates.sample());
    }

    /** Replaces all that is known of the other nodes. Keep it off the event loops too. */
    public void setElsewhere(Collection<Figures> others) {
        elsewhere = others.stream()
                .flatMap(figures -> figures.connections().entrySet().stream())
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, Integer::sum));
        userRates.setElsewhere(others.stream().map(Figures::userRates).toList());
        listenerRates.setElsewhere(others.stream().map(Figures::listenerRates).toList());
    }
}
