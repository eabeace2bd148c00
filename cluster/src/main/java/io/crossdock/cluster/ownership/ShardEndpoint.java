package io.crossdock.cluster.ownership;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.replication.LeadershipListener;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.ShardLeader;
import io.crossdock.core.engine.shard.StoreCommand;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes every node's commands for one shard while this node leads it, on the shard's loop. Each leader epoch has three
 * states. It is beginning until the shard's host is able to lead. It is then gathering, and holds commands back until
 * every node has sent its consumers' state or a moment has passed, so that few messages are delivered twice. After that
 * it runs commands, until the leader fails or a new epoch begins.
 */
public final class ShardEndpoint implements LeadershipListener<Shard> {
    private static final long GATHER_MILLIS = 300;

    private record Waiting(long from, Packet.Ask ask) {}

    private final ShardHost host;
    private final Links links;
    private final Loop first;
    private final Ownership ownership;
    private LiveIncarnations live = LiveIncarnations.EMPTY;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();
    private final Set<Long> awaited = new HashSet<>();
    private @Nullable BooleanSupplier beginning;
    private @Nullable ShardLeader leader;
    private long epoch = -1;
    private boolean gathering;

    public ShardEndpoint(ShardHost host, Links links, Loop first, Ownership ownership) {
        this.host = host;
        this.links = links;
        this.first = first;
        this.ownership = ownership;
        host.loop.execute(() -> host.onCatalog(this::advance));
    }

    @Override
    public void lead(Shard shard, Proposals proposals, long nextEpoch) {
        beginning = () -> {
            boolean can = host.canLead(shard);
            if (can) {
                begin(host.lead(shard, proposals), nextEpoch);
            }
            return can;
        };
        advance();
    }

    private void begin(ShardLeader next, long nextEpoch) {
        leader = next;
        epoch = nextEpoch;
        waiting.clear();
        awaited.clear();
        awaited.addAll(links.others());
        awaited.removeAll(links.gone());
        awaited.add(links.self);
        gathering = true;
        host.loop.schedule(GATHER_MILLIS, () -> endGathering(nextEpoch));
        retire(live);
        first.execute(() -> ownership.lead(new Packet.Leads(host.index, nextEpoch)));
        next.stopped()
                .onComplete(why -> first.execute(() -> ownership.resign(new Packet.Resigned(host.index, nextEpoch))));
    }

    /**
     * Call it before the host reaches the version of the definitions that retires an incarnation. Whoever has seen that
     * version then knows that this shard runs nothing more of that incarnation after its own commands.
     */
    public void retire(LiveIncarnations next) {
        live = next;
        if (leader != null) {
            leader.run(new StoreCommand.Retire(live), consumerId -> {
                throw new IllegalStateException("it attaches no consumer");
            });
        }
    }

    public void followed(long from, long ofEpoch) {
        if (ofEpoch == epoch && awaited.remove(from) && awaited.isEmpty()) {
            endGathering(ofEpoch);
        }
    }

    private void endGathering(long ofEpoch) {
        if (gathering && ofEpoch == epoch) {
            gathering = false;
            // Consumers resume first, or a consumer with new credit would be given the messages that they hold.
            List<Waiting> sorted = waiting.stream()
                    .sorted(Comparator.comparing(next -> !(next.ask().command() instanceof ConsumerCommand.Resume)))
                    .toList();
            waiting.clear();
            waiting.addAll(sorted);
            advance();
        }
    }

    /** A command for another leader epoch is dropped, and its caller sends it again to the next leader. */
    public void take(long from, Packet.Ask ask) {
        if (ask.epoch() == epoch && leader != null && leader.failure() == null) {
            waiting.add(new Waiting(from, ask));
            advance();
        }
    }

    private void advance() {
        if (beginning != null && beginning.getAsBoolean()) {
            beginning = null;
        }
        while (!gathering && !waiting.isEmpty() && waiting.element().ask().version() <= host.catalogVersion()) {
            Waiting next = waiting.remove();
            run(requireNonNull(leader), next.from(), next.ask());
        }
    }

    private void run(ShardLeader shard, long from, Packet.Ask ask) {
        Future<?> result = shard.run(
                from << LiveIncarnations.ID_BITS | ask.loop(),
                ask.sequence(),
                ask.answered(),
                ask.command(),
                consumerId -> outlet(shard, from, ask, consumerId));
        if (ask.sequence() != 0) {
            result.onComplete((value, failure) -> {
                Refusal refusal = failure == null ? null : Refusal.from(failure);
                reply(
                        shard,
                        from,
                        new Packet.Answer(ask.shard(), ask.epoch(), ask.loop(), ask.sequence(), value, refusal));
            });
        }
    }

    private Outlet outlet(ShardLeader shard, long to, Packet.Ask ask, long consumerId) {
        int index = ask.shard();
        return new Outlet() {
            @Override
            public void deliver(Handover handover, Message message) {
                reply(shard, to, new Packet.Deliver(index, ask.epoch(), ask.loop(), consumerId, handover, message));
            }

            @Override
            public void starved(int sizeBytes) {
                reply(shard, to, new Packet.Starved(index, ask.epoch(), ask.loop(), consumerId, sizeBytes));
            }

            @Override
            public void ended(Refusal why) {
                reply(shard, to, new Packet.Ended(index, ask.epoch(), ask.loop(), consumerId, why));
            }
        };
    }

    /** A leader that has stopped fails every command. The callers are not told, since the next leader decides. */
    private void reply(ShardLeader shard, long to, Packet packet) {
        if (shard.failure() == null) {
            links.send(to, packet);
        }
    }
}
