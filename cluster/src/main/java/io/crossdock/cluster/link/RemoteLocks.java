package io.crossdock.cluster.link;

import io.crossdock.api.Refusal;
import io.crossdock.core.broker.lock.LockService;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This incarnation's lock requests, which it remembers so that it can tell a new steward. Any thread may use it. */
final class RemoteLocks {
    private static final class Entry {
        final LockService.LockRequest request;
        final Packet.LockRequest packet;
        boolean held;

        Entry(LockService.LockRequest request, long id) {
            this.request = request;
            packet = new Packet.LockRequest(id, request.name(), request.user(), request.takesOver());
        }
    }

    private final Links links;
    private final Map<Long, Entry> byId = new LinkedHashMap<>();
    private final Map<LockService.LockRequest, Long> ids = new HashMap<>();
    private long lastId;
    private long steward;
    private @Nullable Refusal ended;

    RemoteLocks(Links links) {
        this.links = links;
    }

    synchronized void join(LockService.LockRequest request) {
        if (ended != null) {
            request.refused(ended);
            return;
        }
        Entry entry = new Entry(request, ++lastId);
        byId.put(lastId, entry);
        ids.put(request, lastId);
        links.send(steward, entry.packet);
    }

    synchronized void leave(LockService.LockRequest request) {
        Long id = ids.remove(request);
        if (id != null) {
            byId.remove(id);
            links.send(steward, new Packet.Withdraw(id));
        }
    }

    synchronized void setSteward(long incarnation) {
        if (incarnation != steward) {
            steward = incarnation;
            links.send(
                    steward,
                    new Packet.HeldLocks(byId.values().stream()
                            .filter(entry -> entry.held)
                            .map(entry -> entry.packet)
                            .toList()));
            byId.values().stream().filter(entry -> !entry.held).forEach(entry -> links.send(incarnation, entry.packet));
        }
    }

    synchronized void heard(long from, Packet.LockResult result) {
        Entry entry = byId.get(result.id());
        if (entry == null || from != steward) {
            return;
        }
        if (result.refusal() != null) {
            byId.remove(result.id());
            ids.remove(entry.request);
            entry.request.refused(result.refusal());
        } else if (result.displaced()) {
            entry.request.displaced();
        } else {
            entry.held = true;
            entry.request.granted();
        }
    }

    synchronized void end(Refusal why) {
        ended = why;
        byId.values().stream().filter(entry -> !entry.held).forEach(entry -> entry.request.refused(why));
    }
}
