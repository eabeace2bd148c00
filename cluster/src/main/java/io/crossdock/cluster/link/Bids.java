package io.crossdock.cluster.link;

import io.crossdock.api.Refusal;
import io.crossdock.core.session.Arbiter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This presence's claims, which the steward decides. It remembers them, so that it can tell a new steward. Any thread may use it. */
final class Bids {
    private static final class Entry {
        final Arbiter.Bid bid;
        final Packet.Bid packet;
        boolean held;

        Entry(Arbiter.Bid bid, long id) {
            this.bid = bid;
            packet = new Packet.Bid(id, bid.name(), bid.user(), bid.takesOver());
        }
    }

    private final Links links;
    private final Map<Long, Entry> byId = new LinkedHashMap<>();
    private final Map<Arbiter.Bid, Long> ids = new HashMap<>();
    private long lastId;
    private long steward;
    private @Nullable Refusal ended;

    Bids(Links links) {
        this.links = links;
    }

    synchronized void join(Arbiter.Bid bid) {
        if (ended != null) {
            bid.refused(ended);
            return;
        }
        Entry entry = new Entry(bid, ++lastId);
        byId.put(lastId, entry);
        ids.put(bid, lastId);
        links.send(steward, entry.packet);
    }

    synchronized void leave(Arbiter.Bid bid) {
        Long id = ids.remove(bid);
        if (id != null) {
            byId.remove(id);
            links.send(steward, new Packet.Withdraw(id));
        }
    }

    synchronized void setSteward(long presence) {
        if (presence != steward) {
            steward = presence;
            links.send(
                    steward,
                    new Packet.Holdings(byId.values().stream()
                            .filter(entry -> entry.held)
                            .map(entry -> entry.packet)
                            .toList()));
            byId.values().stream().filter(entry -> !entry.held).forEach(entry -> links.send(presence, entry.packet));
        }
    }

    synchronized void heard(long from, Packet.Ruling ruling) {
        Entry entry = byId.get(ruling.id());
        if (entry == null || from != steward) {
            return;
        }
        if (ruling.refusal() != null) {
            byId.remove(ruling.id());
            ids.remove(entry.bid);
            entry.bid.refused(ruling.refusal());
        } else if (ruling.displaced()) {
            entry.bid.displaced();
        } else {
            entry.held = true;
            entry.bid.granted();
        }
    }

    synchronized void end(Refusal why) {
        ended = why;
        byId.values().stream().filter(entry -> !entry.held).forEach(entry -> entry.bid.refused(why));
    }
}
