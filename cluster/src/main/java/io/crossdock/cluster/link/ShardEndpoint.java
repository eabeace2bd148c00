package io.crossdock.cluster.link;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.ratis.LeadershipListener;
import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.ShardLeader;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a shard's leader takes commands from every node, on the shard's loop. A new leader first waits a moment for each
 * node to say what its consumers hold, so that few messages are delivered twice.
 */
final class ShardEndpoint implements LeadershipListener<Shard> {
    private static final long GATHER_MILLIS = 300;

    private record Waiting(long from, Packet.Ask ask) {}

    private final ShardHost host;
    private final Links links;
    private final java.util.function.Consumer<Packet.Leads> announcer;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();
    private final Set<Long> awaited = new HashSet<>();
    private @Nullable BooleanSupplier beginning;
    private @Nullable ShardLeader leader;
    private long epoch = -1;
    private boolean gathering;

    ShardEndpoint(ShardHost host, Links links, java.util.function.Consumer<Packet.Leads> announcer) {
        this.host = host;
        this.links = links;
        this.announcer = announcer;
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
        awaited.add(links.self);
        gathering = true;
        host.loop.schedule(GATHER_MILLIS, () -> endGathering(nextEpoch));
        announcer.accept(new Packet.Leads(host.index, nextEpoch));
    }

    void followed(long from, long ofEpoch) {
        if (ofEpoch == epoch && awaited.remove(from) && awaited.isEmpty()) {
            endGathering(ofEpoch);
        }
    }

    private void endGathering(long ofEpoch) {
        if (gathering && ofEpoch == epoch) {
            gathering = false;
            // Those with credit come last, or they would be given what the others hold.
            List<Waiting> sorted = waiting.stream()
                    .sorted(Comparator.comparing(next -> !(next.ask().command() instanceof ConsumerCommand.Resume)))
                    .toList();
            waiting.clear();
            waiting.addAll(sorted);
            advance();
        }
    }

    /** One for another spell is dropped: its caller sends it again to whoever leads next. */
    void take(long from, Packet.Ask ask) {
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
            result.onComplete(done -> reply(
                    shard,
                    from,
                    new Packet.Answer(
                            ask.shard(),
                            ask.epoch(),
                            ask.loop(),
                            ask.sequence(),
                            done.result(),
                            done.failed() ? Refusal.from(done.cause()) : null)));
        }
    }

    private Outlet outlet(ShardLeader shard, long to, Packet.Ask ask, long consumerId) {
        return new Outlet() {
            @Override
            public void deliver(Handover handover, Message message) {
                reply(
                        shard,
                        to,
                        new Packet.Deliver(ask.shard(), ask.epoch(), ask.loop(), consumerId, handover, message));
            }

            @Override
            public void starved(int sizeBytes) {
                reply(shard, to, new Packet.Starved(ask.shard(), ask.epoch(), ask.loop(), consumerId, sizeBytes));
            }

            @Override
            public void ended(Refusal why) {
                reply(shard, to, new Packet.Ended(ask.shard(), ask.epoch(), ask.loop(), consumerId, why));
            }
        };
    }

    /** A leader that has stopped fails everything, and says nothing of it: the next one decides. */
    private void reply(ShardLeader shard, long to, Packet packet) {
        if (shard.failure() == null) {
            links.send(to, packet);
        }
    }
}
