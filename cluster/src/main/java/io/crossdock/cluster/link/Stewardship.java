package io.crossdock.cluster.link;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.Front;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.session.Arbiter;
import io.crossdock.core.session.Claims;
import io.crossdock.core.session.Duty;
import io.crossdock.core.session.Node;
import io.crossdock.core.shard.Roster;
import io.crossdock.core.shard.StoreCommand;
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
 * The steward's work, on the first loop. Every presence has one, which only gathers requests until it is the oldest. When
 * a presence has gone, each shard is first told to take nothing more from it, and its transactions are finished. Only then
 * are its claims given to others, who would otherwise read state that a committed transaction has yet to change.
 */
final class Stewardship {
    private static final Logger LOG = LoggerFactory.getLogger(Stewardship.class);
    private static final long RETRY_MILLIS = 1_000;
    private static final String RUN_PREFIX = "presence-";

    private record RemoteBid(Links links, long from, Packet.Bid packet) implements Arbiter.Bid {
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
            links.send(from, new Packet.Ruling(packet.id(), null, false));
        }

        @Override
        public void refused(Refusal why) {
            links.send(from, new Packet.Ruling(packet.id(), why, false));
        }

        @Override
        public void displaced() {
            links.send(from, new Packet.Ruling(packet.id(), null, true));
        }
    }

    private final Loop loop;
    private final Links links;
    private final Node node;
    private final List<ShardWay> shards;
    private final Claims claims = new Claims();
    private final Map<Long, Map<Long, RemoteBid>> bids = new HashMap<>();
    private final ArrayDeque<Runnable> early = new ArrayDeque<>();
    private final Promise<Front> front = Promise.promise();
    private final Promise<Void> inCharge = Promise.promise();
    private Future<?> lastRound = Future.succeededFuture();
    private boolean steward;
    private boolean fenced;
    private boolean open;
    private boolean ended;

    Stewardship(Loop loop, Links links, Node node, List<ShardWay> shards) {
        this.loop = loop;
        this.links = links;
        this.node = node;
        this.shards = shards;
    }

    static String runId(long presence) {
        return RUN_PREFIX + presence;
    }

    /** Its adapters have started. */
    void setFront(Front started) {
        front.complete(started);
    }

    /** This presence is the oldest, and either has just become so, or another has gone. */
    void round(Roster roster) {
        boolean first = !steward;
        steward = true;
        Future<?> retired = Calls.all(shards.stream()
                        .map(shard -> shard.ask(loop, new StoreCommand.Retire(roster)))
                        .toList())
                .compose(done -> retried(() -> node.finishTransactions(loop, hasEnded(roster))))
                .onSuccess(done -> {
                    fenced = true;
                    List.copyOf(bids.keySet()).stream()
                            .filter(roster::isRetired)
                            .forEach(gone ->
                                    requireNonNull(bids.remove(gone)).values().forEach(claims::leave));
                    openIfInformed();
                    if (first) {
                        node.takeCharge(loop);
                    }
                });
        Future<?> earlier = lastRound;
        lastRound = retired.eventually(() -> earlier).compose(done -> tidy(roster));
    }

    private static Predicate<String> hasEnded(Roster roster) {
        return run ->
                !run.startsWith(RUN_PREFIX) || roster.isRetired(Long.parseLong(run.substring(RUN_PREFIX.length())));
    }

    private Future<Void> tidy(Roster roster) {
        return retried(() -> node.tidy(loop, roster::isRetired)
                        .compose(tidied -> front.future())
                        .compose(Front::takeCharge))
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
        if (!open && fenced && bids.containsKey(links.self) && bids.keySet().containsAll(links.others())) {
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

    void take(long from, Packet.ToArbiter packet) {
        if (packet instanceof Packet.Holdings holdings && links.counts(from)) {
            bids.put(from, new HashMap<>());
            holdings.held().forEach(held -> join(from, held));
            openIfInformed();
        } else if (packet instanceof Packet.Bid bid) {
            whenOpen(() -> join(from, bid));
        } else if (packet instanceof Packet.Withdraw withdraw) {
            whenOpen(() -> Optional.ofNullable(bids.get(from))
                    .map(own -> own.remove(withdraw.id()))
                    .ifPresent(claims::leave));
        }
    }

    private void join(long from, Packet.Bid packet) {
        Map<Long, RemoteBid> own = bids.get(from);
        if (own != null) {
            RemoteBid bid = new RemoteBid(links, from, packet);
            boolean refused = !packet.takesOver()
                    && claims.holder(loop, packet.name()).result().isPresent();
            claims.join(bid);
            if (!refused) {
                own.put(packet.id(), bid);
            }
        }
    }

    Future<Optional<String>> holder(String name) {
        Promise<Optional<String>> found = Promise.promise();
        whenOpen(() -> claims.holder(loop, name).onComplete(found));
        return found.future();
    }

    <T> Future<T> perform(Duty<T> duty) {
        return inCharge.future().compose(ready -> duty.run(node, loop));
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
