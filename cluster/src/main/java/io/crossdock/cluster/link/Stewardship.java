package io.crossdock.cluster.link;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.lock.LocalLockService;
import io.crossdock.core.broker.lock.LockService;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.server.ProtocolServers;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.shard.StoreCommand;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The steward's work, on the first loop. Every incarnation has one, which only gathers requests until it is the oldest. When
 * an incarnation has gone, each shard is first told to take nothing more from it, and its transactions are finished. Only then
 * are its locks given to others, who would otherwise read state that a committed transaction has yet to change.
 */
final class Stewardship {
    private static final Logger LOG = LoggerFactory.getLogger(Stewardship.class);
    private static final long RETRY_MILLIS = 1_000;
    private static final String RUN_PREFIX = "presence-";

    private record RemoteLockRequest(Links links, long from, Packet.LockRequest packet)
            implements LockService.LockRequest {
        @Override
        public String name() {
            return packet.name();
        }

        @Override
        public String user() {
            return packet.user();
        }

        @Override
        public boolean takesOver() {
            return packet.takesOver();
        }

        @Override
        public void granted() {
            links.send(from, new Packet.LockResult(packet.id(), null, false));
        }

        @Override
        public void refused(Refusal why) {
            links.send(from, new Packet.LockResult(packet.id(), why, false));
        }

        @Override
        public void displaced() {
            links.send(from, new Packet.LockResult(packet.id(), null, true));
        }
    }

    private final Loop loop;
    private final Links links;
    private final Node node;
    private final List<ShardClient> shards;
    private final LocalLockService locks = new LocalLockService();
    private final Map<Long, Map<Long, RemoteLockRequest>> requests = new HashMap<>();
    private final ArrayDeque<Runnable> early = new ArrayDeque<>();
    private final Promise<ProtocolServers> servers = Promise.promise();
    private final Promise<Void> inCharge = Promise.promise();
    private Future<?> lastRound = Future.succeededFuture();
    private boolean steward;
    private boolean fenced;
    private boolean open;
    private boolean ended;

    Stewardship(Loop loop, Links links, Node node, List<ShardClient> shards) {
        this.loop = loop;
        this.links = links;
        this.node = node;
        this.shards = shards;
    }

    static String runId(long incarnation) {
        return RUN_PREFIX + incarnation;
    }

    /** Its adapters have started. */
    void setServers(ProtocolServers started) {
        servers.complete(started);
    }

    /** This incarnation is the oldest, and either has just become so, or another has gone. */
    void round(LiveIncarnations liveIncarnations) {
        boolean first = !steward;
        steward = true;
        Future<?> retired = Calls.map(shards, shard -> shard.ask(loop, new StoreCommand.Retire(liveIncarnations)))
                .compose(done -> retried(() -> node.finishTransactions(loop, hasEnded(liveIncarnations))))
                .onSuccess(done -> {
                    fenced = true;
                    List.copyOf(requests.keySet()).stream()
                            .filter(liveIncarnations::isRetired)
                            .forEach(gone -> requireNonNull(requests.remove(gone))
                                    .values()
                                    .forEach(locks::leave));
                    openIfInformed();
                    if (first) {
                        node.takeCharge(loop);
                    }
                });
        Future<?> earlier = lastRound;
        lastRound = retired.eventually(() -> earlier).compose(done -> tidy(liveIncarnations));
    }

    private static Predicate<String> hasEnded(LiveIncarnations liveIncarnations) {
        return run -> !run.startsWith(RUN_PREFIX)
                || liveIncarnations.isRetired(Long.parseLong(run.substring(RUN_PREFIX.length())));
    }

    private Future<Void> tidy(LiveIncarnations liveIncarnations) {
        return retried(() -> node.tidy(loop, liveIncarnations::isRetired)
                        .compose(tidied -> servers.future())
                        .compose(ProtocolServers::takeCharge))
                .onSuccess(done -> inCharge.tryComplete());
    }

    private Future<Void> retried(Supplier<Future<Void>> work) {
        return work.get().recover(failure -> {
            Promise<Void> later = Promise.promise();
            if (!ended) {
                LOG.warn("Cannot yet clear up after a node: {}", failure.getMessage());
                loop.schedule(RETRY_MILLIS, () -> retried(work).onComplete(later));
            }
            return later.future();
        });
    }

    /** A new steward decides nothing before it knows who holds what. */
    private void openIfInformed() {
        if (!open
                && fenced
                && requests.containsKey(links.self)
                && requests.keySet().containsAll(links.others())) {
            open = true;
            while (!early.isEmpty()) {
                early.remove().run();
            }
        }
    }

    private void whenOpen(Runnable task) {
        if (open) {
            task.run();
        } else {
            early.add(task);
        }
    }

    void take(long from, Packet.ToLockService packet) {
        if (packet instanceof Packet.HeldLocks sent && links.isLive(from)) {
            requests.put(from, new HashMap<>());
            sent.held().forEach(held -> join(from, held));
            openIfInformed();
        } else if (packet instanceof Packet.LockRequest request) {
            whenOpen(() -> join(from, request));
        } else if (packet instanceof Packet.Withdraw withdraw) {
            whenOpen(() -> Optional.ofNullable(requests.get(from))
                    .map(own -> own.remove(withdraw.id()))
                    .ifPresent(locks::leave));
        }
    }

    private void join(long from, Packet.LockRequest packet) {
        Map<Long, RemoteLockRequest> own = requests.get(from);
        if (own != null) {
            RemoteLockRequest request = new RemoteLockRequest(links, from, packet);
            boolean refused = !packet.takesOver()
                    && locks.holder(loop, packet.name()).result().isPresent();
            locks.join(request);
            if (!refused) {
                own.put(packet.id(), request);
            }
        }
    }

    Future<Optional<String>> holder(String name) {
        Promise<Optional<String>> found = Promise.promise();
        whenOpen(() -> locks.holder(loop, name).onComplete(found));
        return found.future();
    }

    <T> Future<T> perform(Duty<T> duty) {
        return inCharge.future().compose(ready -> node.perform(duty, loop));
    }

    /** Completes at once on a node that is not the steward. */
    Future<Void> ready() {
        return steward ? inCharge.future() : Future.succeededFuture();
    }

    void end(Refusal why) {
        ended = true;
        inCharge.tryFail(why);
    }
}
