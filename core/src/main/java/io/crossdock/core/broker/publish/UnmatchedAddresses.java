package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.Unmatched;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The latest addresses on which one loop's messages matched nothing. */
public final class UnmatchedAddresses {
    private static final int MAX_ADDRESSES = 100;

    private static final class Misses {
        long count;
        long lastMillis;
        Party sender;

        Misses(Party sender) {
            this.sender = sender;
        }
    }

    private final Map<Address, Misses> latest = new LinkedHashMap<>(16, 0.75f, true);

    public void add(Address address, Party sender, long nowMillis) {
        Misses misses = latest.get(address);
        if (misses == null) {
            misses = new Misses(sender);
            latest.put(address, misses);
            if (latest.size() > MAX_ADDRESSES) {
                latest.remove(latest.keySet().iterator().next());
            }
        }
        misses.count++;
        misses.lastMillis = nowMillis;
        misses.sender = sender;
    }

    public List<Unmatched> list() {
        return latest.entrySet().stream()
                .map(each -> new Unmatched(
                        each.getKey().toString(),
                        each.getValue().count,
                        each.getValue().lastMillis,
                        each.getValue().sender))
                .toList();
    }

    /** Adds up what several loops or nodes have seen. */
    public static List<Unmatched> merge(Collection<List<Unmatched>> parts) {
        Map<String, Unmatched> all = new HashMap<>();
        parts.forEach(part -> part.forEach(each -> all.merge(each.address(), each, (one, other) -> {
            Unmatched later = one.lastAtMillis() >= other.lastAtMillis() ? one : other;
            return new Unmatched(one.address(), one.count() + other.count(), later.lastAtMillis(), later.client());
        })));
        return all.values().stream()
                .sorted(Comparator.comparingLong(Unmatched::lastAtMillis).reversed())
                .limit(MAX_ADDRESSES)
                .toList();
    }
}
