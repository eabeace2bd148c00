package io.crossdock.cluster.members;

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
 * The registrar's record of when each presence last renewed. A new registrar counts from its own start, which is later
 * than any renewal that an earlier one granted.
 */
final class Leases {
    private final long leaseMillis;
    private final LongSupplier clock;
    private final Map<Long, Long> renewedAt = new HashMap<>();
    private final Map<Long, Set<Long>> unreachable = new HashMap<>();
    private final Set<Long> refused = new HashSet<>();
    private long checkedAtMillis;

    Leases(long leaseMillis, LongSupplier clock) {
        this.leaseMillis = leaseMillis;
        this.clock = clock;
    }

    /** Of two that both renew but cannot reach each other, one must go: the one that is cut off from more, or the newer. */
    boolean renew(long presence, Set<Long> cutOff) {
        long nowMillis = clock.getAsLong();
        unreachable.put(presence, cutOff);
        for (long other : cutOff) {
            boolean renews = nowMillis - renewedAt.getOrDefault(other, nowMillis - leaseMillis) < leaseMillis / 2;
            if (renews && !refused.contains(other) && !refused.contains(presence)) {
                refused.add(Collections.max(
                        List.of(presence, other),
                        Comparator.comparing(this::brokenLinks).thenComparing(id -> id)));
            }
        }
        if (!refused.contains(presence)) {
            renewedAt.put(presence, nowMillis);
        }
        return !refused.contains(presence);
    }

    private long brokenLinks(long presence) {
        return unreachable.getOrDefault(presence, Set.of()).size()
                + unreachable.values().stream()
                        .filter(cutOff -> cutOff.contains(presence))
                        .count();
    }

    List<Directory.Member> lapsed(List<Directory.Member> serving) {
        long nowMillis = clock.getAsLong();
        if (nowMillis - checkedAtMillis > leaseMillis / 2) {
            // This node was the one that stood still.
            renewedAt.clear();
        }
        checkedAtMillis = nowMillis;
        Set<Long> present = serving.stream().map(Directory.Member::presence).collect(Collectors.toSet());
        List.of(renewedAt.keySet(), unreachable.keySet(), refused).forEach(known -> known.retainAll(present));
        present.forEach(presence -> renewedAt.putIfAbsent(presence, nowMillis));
        return serving.stream()
                .filter(member -> nowMillis - requireNonNull(renewedAt.get(member.presence())) > leaseMillis)
                .toList();
    }
}
