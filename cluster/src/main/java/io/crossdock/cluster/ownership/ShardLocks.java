package io.crossdock.cluster.ownership;

import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.cluster.link.Versions;
import io.crossdock.core.broker.lock.LockService;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * This incarnation's lock requests on one shard, which it remembers so that it can tell each new owner. A lock that is held
 * stays held while the shard has no owner. Any thread may request and withdraw; the rest runs on the first loop.
 */
final class ShardLocks {
    private static final class Entry {
        final LockService.LockRequest request;
        final Packet.Lock lock;
        boolean held;

        Entry(LockService.LockRequest request, long id) {
            this.request = request;
            lock = new Packet.Lock(id, request.name(), request.user(), request.takesOver());
        }
    }

    private final int shard;
    private final Links links;
    private final Versions versions;
    private final Map<Long, Entry> byId = new LinkedHashMap<>();
    private final Map<LockService.LockRequest, Entry> byRequest = new HashMap<>();
    private Future<Void> lastResult = Futures.done();
    private long lastId;
    private long owner;
    private long epoch = -1;
    private @Nullable Refusal unavailable;

    ShardLocks(int shard, Links links, Versions versions) {
        this.shard = shard;
        this.links = links;
        this.versions = versions;
    }

    synchronized void join(LockService.LockRequest request) {
        if (unavailable != null) {
            request.refused(unavailable);
            return;
        }
        Entry entry = new Entry(request, ++lastId);
        byId.put(lastId, entry);
        byRequest.put(request, entry);
        links.send(owner, new Packet.LockRequest(shard, epoch, entry.lock));
    }

    synchronized void leave(LockService.LockRequest request) {
        Entry entry = byRequest.remove(request);
        if (entry != null) {
            byId.remove(entry.lock.id());
            links.send(owner, new Packet.Withdraw(shard, epoch, entry.lock.id()));
        }
    }

    /** From now on, whatever an earlier owner grants is ignored. */
    synchronized void follow(long incarnation, long nextEpoch) {
        owner = incarnation;
        epoch = nextEpoch;
        unavailable = null;
        List<Packet.Lock> held = byId.values().stream()
                .filter(entry -> entry.held)
                .map(entry -> entry.lock)
                .toList();
        links.send(owner, new Packet.HeldLocks(shard, epoch, versions.current(), held));
        waiting().forEach(entry -> links.send(owner, new Packet.LockRequest(shard, epoch, entry.lock)));
    }

    private List<Entry> waiting() {
        return byId.values().stream().filter(entry -> !entry.held).toList();
    }

    void heard(Packet.LockResult result) {
        lastResult = lastResult
                .compose(earlier -> versions.reached(result.version()))
                .andThen(reached -> pass(result));
    }

    private synchronized void pass(Packet.LockResult result) {
        Entry entry = byId.get(result.id());
        if (entry == null || result.epoch() != epoch) {
            return;
        }
        if (result.refusal() != null) {
            refuse(entry, result.refusal());
        } else if (result.displaced()) {
            entry.request.displaced();
        } else {
            entry.held = true;
            entry.request.granted();
        }
    }

    private void refuse(Entry entry, Refusal why) {
        byId.remove(entry.lock.id());
        byRequest.remove(entry.request);
        entry.request.refused(why);
    }

    /** Refuses the requests that wait, and every new one until the shard has another owner. */
    synchronized void refuseAll(Refusal why) {
        unavailable = why;
        waiting().forEach(entry -> refuse(entry, why));
    }
}
