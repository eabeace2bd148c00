package io.crossdock.cluster.ownership;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.forwarding.ShardClient;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.cluster.link.Versions;
import io.crossdock.core.broker.lock.LockService;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows which incarnation owns each shard, takes this one's locks and errands there, and owns the shards that this one
 * leads. Any loop may use its locks and {@link #call}; the rest runs on the first loop.
 */
public final class Ownership implements LockService {
    private static final long RETRY_MILLIS = 25;

    private final Loop loop;
    private final Links links;
    private final Versions versions;

    private final List<ShardClient> shards;
    private final List<ShardLocks> locks = new CopyOnWriteArrayList<>();

    /** What other nodes have said of shards that this one has yet to hear of. */
    private final List<Runnable> early = new ArrayList<>();

    private final long awayMillis;
    private final Map<Integer, ShardOwner> owned = new HashMap<>();
    private LiveIncarnations live = LiveIncarnations.EMPTY;
    private @Nullable Node node;
    private boolean ended;

    /** A shard that has had no leader for {@code awayMillis} is away. */
    public Ownership(Loop loop, Links links, Versions versions, List<ShardClient> shards, long awayMillis) {
        this.loop = loop;
        this.links = links;
        this.versions = versions;
        this.shards = shards;
        this.awayMillis = awayMillis;
    }

    /** Call it once the list of shards has this one. */
    public void added(int shard) {
        locks.add(new ShardLocks(shard, links, versions));
        if (node != null) {
            awaitLeader(shard, 2 * awayMillis);
        }
        List<Runnable> due = List.copyOf(early);
        early.clear();
        due.forEach(Runnable::run);
    }

    /** When a whole cluster starts, its shards need longer to open than one needs for an election. */
    public void start(Node started) {
        node = started;
        IntStream.range(0, shards.size()).forEach(shard -> awaitLeader(shard, 2 * awayMillis));
    }

    /** This incarnation has begun to lead a shard. */
    void lead(Packet.Leads lead) {
        if (!ended && lead.epoch() > shards.get(lead.shard()).epoch()) {
            links.sendToOthers(lead);
            follow(links.self, lead);
            ShardOwner owner = new ShardOwner(lead, loop, links, versions, node(), shards.get(lead.shard()));
            owned.put(lead.shard(), owner);
            owner.fence(live);
            node().services().lead(lead.shard());
        }
    }

    public void follow(long leader, Packet.Leads lead) {
        if (lead.shard() >= shards.size()) {
            early.add(() -> follow(leader, lead));
            return;
        }
        ShardClient shard = shards.get(lead.shard());
        if (ended || lead.epoch() <= shard.epoch() || !links.isLive(leader)) {
            return;
        }
        giveUp(lead.shard());
        // The writes that are sent again must reach the leader before anyone gets a lock from it, and reads.
        shard.follow(leader, lead.epoch()).onComplete(resent -> {
            if (!ended && shard.epoch() == lead.epoch()) {
                locks.get(lead.shard()).follow(leader, lead.epoch());
            }
        });
    }

    /** This incarnation has stopped leading a shard. */
    void resign(Packet.Resigned resigned) {
        links.sendToOthers(resigned);
        resigned(resigned);
    }

    public void resigned(Packet.Resigned resigned) {
        if (resigned.shard() >= shards.size()) {
            early.add(() -> resigned(resigned));
        } else if (!ended && resigned.epoch() == shards.get(resigned.shard()).epoch()) {
            lose(resigned.shard());
        }
    }

    private void lose(int shard) {
        giveUp(shard);
        shards.get(shard).loseLeader();
        awaitLeader(shard, awayMillis);
    }

    private void awaitLeader(int index, long millis) {
        ShardClient shard = shards.get(index);
        long epoch = shard.epoch();
        loop.schedule(millis, () -> {
            if (!ended && shard.epoch() == epoch && shard.leader() == 0) {
                Refusal why = Refusal.unavailable(
                        "shard " + index + " has no leader, since too few of its replicas can be reached");
                shard.setAway(why);
                locks.get(index).refuseAll(why);
            }
        });
    }

    private void giveUp(int shard) {
        ShardOwner owner = owned.remove(shard);
        if (owner != null) {
            owner.end();
            node().services().resign(shard);
        }
    }

    /** Call it after the channels to the retired incarnations have closed. */
    public void retire(LiveIncarnations next) {
        live = next;
        for (int shard = 0; shard < shards.size(); shard++) {
            long leader = shards.get(shard).leader();
            if (leader != 0 && live.isRetired(leader)) {
                lose(shard);
            }
        }
        owned.values().forEach(owner -> owner.fence(live));
    }

    /** Completes once each shard is away, or has released the locks of every incarnation that is known here as retired. */
    public Future<Void> fenced() {
        return Calls.forEach(
                        IntStream.range(0, shards.size()).boxed().toList(),
                        shard -> call(loop, new Packet.FindHolder(shard, "")))
                .otherwiseEmpty();
    }

    public void take(long from, Packet.ToLockService packet) {
        ShardOwner owner = owned.get(packet.shard());
        if (owner != null && owner.epoch == packet.epoch()) {
            owner.take(from, packet);
        }
    }

    public void heard(Packet.LockResult result) {
        locks.get(result.shard()).heard(result);
    }

    public Future<? extends Optional<?>> run(Packet.ToOwner errand) {
        ShardOwner owner = owned.get(errand.shard());
        if (owner == null) {
            return Future.succeededFuture(Optional.empty());
        } else if (errand instanceof Packet.Perform perform) {
            return node().perform(perform.namespace(), perform.shard(), perform.duty());
        } else if (errand instanceof Packet.CallService call) {
            return node().callService(call.namespace(), call.adapter(), call.shard(), call.request());
        }
        return owner.holder(((Packet.FindHolder) errand).name());
    }

    /** Asks the shard's owner, and again whenever it turns out that another has taken over. */
    @SuppressWarnings("unchecked") // An errand names the type of its answer.
    public <T> Future<T> call(Loop from, Packet.ToOwner errand) {
        ShardClient shard = shards.get(errand.shard());
        return shard.unlessAway(from, links.call(from, shard.leader(), versions.current(), errand))
                .compose(returned -> {
                    if (returned.isPresent() && returned.get().refusal() != null) {
                        return Future.failedFuture(returned.get().refusal());
                    }
                    return returned.flatMap(answer -> (Optional<T>) requireNonNull(answer.value()))
                            .map(Future::succeededFuture)
                            .orElseGet(() -> Calls.after(from, RETRY_MILLIS).compose(due -> call(from, errand)));
                });
    }

    @Override
    public void join(LockRequest request) {
        locks.get(request.shard()).join(request);
    }

    @Override
    public void leave(LockRequest request) {
        locks.get(request.shard()).leave(request);
    }

    @Override
    public Future<Optional<String>> holder(Loop from, int shard, String name) {
        return call(from, new Packet.FindHolder(shard, name));
    }

    public void end(Refusal why) {
        ended = true;
        List.copyOf(owned.keySet()).forEach(this::giveUp);
        shards.forEach(shard -> shard.forEach(forwarder -> forwarder.end(why)));
        locks.forEach(shard -> shard.refuseAll(why));
    }

    private Node node() {
        return requireNonNull(node);
    }
}
