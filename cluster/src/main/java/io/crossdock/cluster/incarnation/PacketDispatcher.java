package io.crossdock.cluster.incarnation;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.forwarding.ShardClient;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.cluster.link.Versions;
import io.crossdock.cluster.ownership.Ownership;
import io.crossdock.cluster.ownership.ShardEndpoint;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.vertx.core.Future;
import java.util.List;

/** Hands each packet that an incarnation receives to the part that it is for, on that part's loop. */
record PacketDispatcher(
        List<TurnLoop> loops,
        Links links,
        Versions versions,
        Node node,
        List<ShardClient> shards,
        List<ShardEndpoint> endpoints,
        Ownership ownership,
        LiveRelay live,
        Gossip gossip) {
    /** Runs on any thread. */
    void receive(long from, Packet packet) {
        if (packet instanceof Packet.Ask ask) {
            Node.loopOfShard(loops, ask.shard())
                    .execute(() -> endpoints.get(ask.shard()).take(from, ask));
        } else if (packet instanceof Packet.ToCaller reply) {
            shards.get(reply.shard()).receive(reply);
        } else if (packet instanceof Packet.Live message) {
            Loop loop = loops.get((int) ((from + message.loop()) % loops.size()));
            loop.execute(() -> node.deliverHere(message.namespace(), message.message(), loop));
        } else if (packet instanceof Packet.Interests interests) {
            live.heard(from, interests);
        } else if (packet instanceof Packet.Followed followed) {
            Node.loopOfShard(loops, followed.shard())
                    .execute(() -> endpoints.get(followed.shard()).followed(from, followed.epoch()));

        } else {
            first().execute(() -> receiveOnFirstLoop(from, packet));
        }
    }

    private void receiveOnFirstLoop(long from, Packet packet) {
        if (packet instanceof Packet.Leads leads) {
            ownership.follow(from, leads);
        } else if (packet instanceof Packet.Resigned resigned) {
            ownership.resigned(resigned);
        } else if (packet instanceof Packet.LockResult result) {
            ownership.heard(result);
        } else if (packet instanceof Packet.News news && links.isLive(from)) {
            gossip.heard(from, news);
        } else if (packet instanceof Packet.ToLockService request) {
            ownership.take(from, request);
        } else if (packet instanceof Packet.Call call) {
            versions.reached(call.version())
                    .compose(reached -> run(call.errand()).map(value -> new Packet.Return(call.id(), value, null)))
                    .otherwise(failure -> new Packet.Return(call.id(), null, Refusal.from(failure)))
                    .onSuccess(returned -> links.send(from, returned));
        }
    }

    private Future<?> run(Packet.Errand errand) {
        if (errand instanceof Packet.ToOwner forOwner) {
            return ownership.run(forOwner);
        } else if (errand instanceof Packet.Query query) {
            return node.answer(query.namespace(), query.query(), first());

        } else if (errand instanceof Packet.AwaitGates) {
            return node.gates().stepped(first());
        } else if (errand instanceof Packet.CatchUp catchUp) {
            // Twice, since a live message may cross from one loop to another.
            return catchUp.retained()
                    ? retainedHere()
                    : passEveryLoop().compose(once -> passEveryLoop()).compose(twice -> node.roomForPeers(first()));
        }
        return Future.succeededFuture();
    }

    private Future<Void> passEveryLoop() {
        return Calls.forEach(loops, loop -> Calls.ask(first(), loop, Future::succeededFuture));
    }

    private Future<Void> retainedHere() {
        return node.gates()
                .retainedSent(first())
                .compose(sent -> Calls.forEach(
                        loops,
                        loop -> Calls.ask(first(), loop, () -> Calls.forEach(shards, shard -> shard.retained(loop)))));
    }

    private Loop first() {
        return loops.get(0);
    }
}
