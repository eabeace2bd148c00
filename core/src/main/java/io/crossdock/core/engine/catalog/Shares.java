package io.crossdock.core.engine.catalog;

import io.crossdock.api.Address;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The shares from and to one namespace. The definitions loop changes them, and any thread reads them. */
public final class Shares {
    private final List<Share> outgoing = new CopyOnWriteArrayList<>();
    private final List<Share> incoming = new CopyOnWriteArrayList<>();
    private final Map<Address, Share> loans = new ConcurrentHashMap<>();

    public List<Share> outgoing() {
        return Collections.unmodifiableList(outgoing);
    }

    public List<Share> incoming() {
        return Collections.unmodifiableList(incoming);
    }

    public boolean any() {
        return !outgoing.isEmpty() || !incoming.isEmpty();
    }

    /** The share by which this namespace has borrowed a queue or a log under this address, or null. */
    public @Nullable Share loan(Address alias) {
        return loans.isEmpty() ? null : loans.get(alias);
    }

    boolean anyLoans() {
        return !loans.isEmpty();
    }

    Collection<Share> loans() {
        return loans.values();
    }

    /** Whether a chain of shares, each in either direction, joins this namespace to another. */
    public boolean leadTo(Catalog other) {
        Set<Shares> seen = new HashSet<>(Set.of(this));
        ArrayDeque<Shares> pending = new ArrayDeque<>(seen);
        while (!pending.isEmpty() && !seen.contains(other.shares())) {
            Shares next = pending.remove();
            Stream.concat(
                            next.outgoing.stream().map(share -> share.to.shares()),
                            next.incoming.stream().map(share -> share.from.shares()))
                    .filter(seen::add)
                    .forEach(pending::add);
        }
        return seen.contains(other.shares());
    }

    static void add(Share share) {
        share.from.shares().outgoing.add(share);
        share.to.shares().incoming.add(share);
        if (share.topics == null) {
            share.to.shares().loans.put(share.alias(), share);
        }
    }

    static void remove(Share share) {
        share.from.shares().outgoing.remove(share);
        share.to.shares().incoming.remove(share);
        share.to.shares().loans.values().remove(share);
    }
}
