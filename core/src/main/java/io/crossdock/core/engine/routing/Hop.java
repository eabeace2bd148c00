package io.crossdock.core.engine.routing;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A message as it arrives in another namespace, and where it goes there.
 *
 * @param via how it came, in words for an operator
 * @param from the namespace that it has just left
 * @param route it has no hops of its own
 */
public record Hop(String via, long from, long namespace, Message message, Route route) {
    private record Arrival(long namespace, Address address) {}

    private record Pending(Message message, Route route, Set<Long> path) {}

    /**
     * Follows shares from one namespace to the next. A message passes each share at most once, never returns to a namespace
     * that it came through, and reaches no address twice. So a cycle of shares ends, and the work is bounded by their number.
     */
    static List<Hop> follow(Message message, Route route) {
        List<Hop> hops = new ArrayList<>(1);
        Set<Object> seen = new HashSet<>();
        ArrayDeque<Pending> pending = new ArrayDeque<>();
        pending.add(new Pending(message, route, Set.of(route.crossings().get(0).from())));
        for (Pending at = pending.poll(); at != null; at = pending.poll()) {
            for (Destination.Crossing crossing : at.route().crossings()) {
                Hop hop = at.path().contains(crossing.to()) || !seen.add(crossing)
                        ? null
                        : crossing.cross(at.route().addressed(at.message()));
                if (hop != null
                        && seen.add(new Arrival(hop.namespace(), hop.message().address()))) {
                    hops.add(hop);
                    Set<Long> path = new HashSet<>(at.path());
                    path.add(hop.namespace());
                    pending.add(new Pending(hop.message(), hop.route(), path));
                }
            }
        }
        return hops;
    }
}
