package io.crossdock.cluster.ownership;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.cluster.link.Versions;
import io.crossdock.core.broker.lock.LocalLockService;
import io.crossdock.core.broker.lock.LockService;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * This node's ownership of one shard during one leader epoch, on the first loop: it decides who holds the shard's locks, and
 * clears up after incarnations that have gone.
 *
 * <p>It is at first <em>gathering</em>, and decides nothing until every live incarnation has said which locks it holds, and
 * the shard has been fenced against all others. Then it is <em>open</em>, until the epoch <em>ends</em>. To fence an
 * incarnation, the shard stores that it takes nothing more from it, and finishes its transactions. Only then do its locks go to
 * others, who would otherwise read state that is about to change.
 */
final class ShardOwner {
    private static final long RETRY_MILLIS = 1_000;

    private final class Remote implements LockService.LockRequest {
        private final long from;
        private final Packet.Lock lock;

        Remote(long from, Packet.Lock lock) {
            this.from = from;
            this.lock = lock;
        }

        @Override
        public String name() {
            return lock.name();
        }

        @Override
        public int shard() {
            return index;
        }

        @Override
        public String user() {
            return lock.user();
        }

        @Override
        public boolean takesOver() {
            return lock.takesOver();
        }

        @Override
        public void granted() {
            links.send(from, new Packet.LockResult(index, epoch, versions.current(), lock.id(), null, false));
        }

        @Override
        public void refused(Refusal why) {
            requireNonNull(requests.get(from)).remove(lock.id());
            links.send(from, new Packet.LockResult(index, epoch, 0, lock.id(), why, false));
        }

        @Override
        public void displaced() {
            links.send(from, new Packet.LockResult(index, epoch, 0, lock.id(), null, true));
        }
    }

    final long epoch;
    private final int index;
    private final Loop loop;
    private final Links links;
    private final Versions versions;
    private final Node node;
    private final ShardHandle shard;
    private final LocalLockService locks = new LocalLockService();
    private final Map<Long, Map<Long, Remote>> requests = new TreeMap<>();
    private final ArrayDeque<Runnable> early = new ArrayDeque<>();
    private final Promise<Void> opened = Promise.promise();
    private Future<Void> lastPacket = Futures.done();
    private Future<Void> lastFence = Futures.done();
    private int fences;
    private boolean ended;

    ShardOwner(Packet.Leads lead, Loop loop, Links links, Versions versions, Node node, ShardHandle shard) {
        this.index = lead.shard();
        this.epoch = lead.epoch();
        this.loop = loop;
        this.links = links;
        this.versions = versions;
        this.node = node;
        this.shard = shard;
    }

    /** Call it at the start, and whenever an incarnation has been retired. */
    void fence(LiveIncarnations live) {
        fences++;
        Future<Void> earlier = lastFence;
        // The endpoint has begun to store the retirement, so this only waits for that.
        lastFence = shard.ask(loop, new StoreCommand.Retire(live))
                .compose(stored -> finishTransactions(live))
                .eventually(() -> earlier)
                .onSuccess(done -> {
                    fences--;
                    if (!ended) {
                        release(live);
                    }
                });
    }

    /**
     * If a deciding shard is away, the locks are released all the same, since the shard refuses to show the state that such a
     * transaction changes.
     */
    private Future<Void> finishTransactions(LiveIncarnations live) {
        return ended
                ? Futures.done()
                : node.finishTransactions(loop, index, live::hasEnded).otherwise(failure -> {
                    loop.schedule(RETRY_MILLIS, () -> finishTransactions(live));
                    return null;
                });
    }

    private void release(LiveIncarnations live) {
        for (long gone : List.copyOf(requests.keySet())) {
            if (live.isRetired(gone)) {
                requireNonNull(requests.remove(gone)).values().forEach(locks::leave);
            }
        }
        if (isOpen()) {
            node.services().nodeLost(index);
        }
        openIfInformed();
    }

    private boolean isOpen() {
        return opened.future().isComplete();
    }

    private void openIfInformed() {
        if (!isOpen()
                && fences == 0
                && requests.containsKey(links.self)
                && requests.keySet().containsAll(links.others())) {
            while (!early.isEmpty()) {
                early.remove().run();
            }
            opened.complete();
        }
    }

    void take(long from, Packet.ToLockService packet) {
        long version = packet instanceof Packet.HeldLocks sent ? sent.version() : 0;
        lastPacket = lastPacket.compose(earlier -> versions.reached(version)).andThen(reached -> {
            if (ended || !links.isLive(from)) {
                return;
            }
            if (packet instanceof Packet.HeldLocks sent) {
                requests.put(from, new TreeMap<>());
                sent.held().forEach(held -> join(from, held));
                openIfInformed();
            } else if (packet instanceof Packet.LockRequest request) {
                whenOpen(() -> join(from, request.lock()));
            } else if (packet instanceof Packet.Withdraw withdraw) {
                whenOpen(() -> Optional.ofNullable(requests.get(from))
                        .map(own -> own.remove(withdraw.id()))
                        .ifPresent(locks::leave));
            }
        });
    }

    private void whenOpen(Runnable task) {
        if (isOpen()) {
            task.run();
        } else {
            early.add(task);
        }
    }

    private void join(long from, Packet.Lock lock) {
        Map<Long, Remote> own = requests.get(from);
        if (own != null) {
            Remote request = new Remote(from, lock);
            own.put(lock.id(), request);
            locks.join(request);
        }
    }

    /** The outer result is empty if the epoch has ended. */
    Future<Optional<Optional<String>>> holder(String name) {
        return opened.future()
                .compose(open -> lastFence)
                .compose(fenced -> locks.holder(loop, index, name))
                .map(holder -> Optional.of(holder).filter(any -> !ended));
    }

    void end() {
        ended = true;
        opened.tryComplete();
    }
}
