package io.crossdock.cluster.controller;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/**
 * The controller's record of when each incarnation last renewed its lease. A new controller counts from its own start,
 * which is later than any renewal that an earlier controller granted.
 */
final class Leases {
    private final LeaseTerms terms;
    private final LongSupplier clock;
    private final Map<Long, Long> renewedAt = new HashMap<>();
    private final Map<Long, Set<Long>> unreachable = new HashMap<>();
    private final Map<Long, Set<Long>> gone = new HashMap<>();
    private final Set<Long> refused = new HashSet<>();
    private long checkedAtMillis;

    Leases(LeaseTerms terms, LongSupplier clock) {
        this.terms = terms;
        this.clock = clock;
    }

    /** If two incarnations renew but cannot reach each other, it refuses the one with more broken links, or the newer. */
    boolean renew(Request.Renew request) {
        long incarnation = request.incarnation();
        Set<Long> cutOff = request.unreachable();
        long leaseMillis = terms.graceMillis();
        long nowMillis = clock.getAsLong();
        unreachable.put(incarnation, cutOff);
        gone.put(incarnation, request.gone());
        for (long other : cutOff) {
            boolean renews = nowMillis - renewedAt.getOrDefault(other, nowMillis - leaseMillis) < leaseMillis / 2;
            if (renews && !refused.contains(other) && !refused.contains(incarnation)) {
                refused.add(Collections.max(
                        List.of(incarnation, other),
                        Comparator.comparing(this::brokenLinks).thenComparing(id -> id)));
            }
        }
        if (!refused.contains(incarnation)) {
            renewedAt.put(incarnation, nowMillis);
        }
        return !refused.contains(incarnation);
    }

    private long brokenLinks(long incarnation) {
        return unreachable.getOrDefault(incarnation, Set.of()).size()
                + unreachable.values().stream()
                        .filter(cutOff -> cutOff.contains(incarnation))
                        .count();
    }

    List<ClusterMetadata.Member> lapsed(List<ClusterMetadata.Member> serving) {
        long nowMillis = clock.getAsLong();
        if (nowMillis - checkedAtMillis > terms.routingMillis()) {
            // This node was paused, so the others' silence says nothing about them.
            renewedAt.clear();
        }
        checkedAtMillis = nowMillis;
        Set<Long> live =
                serving.stream().map(ClusterMetadata.Member::incarnation).collect(Collectors.toSet());
        List.of(renewedAt.keySet(), unreachable.keySet(), gone.keySet(), refused)
                .forEach(known -> known.retainAll(live));
        live.forEach(incarnation -> renewedAt.putIfAbsent(incarnation, nowMillis));
        return serving.stream()
                .filter(member -> nowMillis - requireNonNull(renewedAt.get(member.incarnation()))
                        > patienceMillis(member.incarnation()))
                .toList();
    }

    private long patienceMillis(long incarnation) {
        boolean seemsGone = gone.values().stream().anyMatch(reported -> reported.contains(incarnation));
        return seemsGone ? terms.routingMillis() : terms.graceMillis();
    }
}
