package io.crossdock.cluster.backup;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.ratis.Group;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.journal.Tail;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.Shard;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;

/** The journals of the shards that this node leads, as the node that feeds a standby uses them. It is owned by the loop that it is given. */
final class LedTails {
    /** Longer than any pause lasts. */
    private static final long FORGET_MILLIS = 5_000;

    private record Led(int shard, Group<Shard> group, Loop loop, Tail.Pause pause, long catalogVersion) {}

    private final Loop loop;
    private final Executor files;
    private final List<Group<Shard>> shards;
    private final Map<String, List<Led>> paused = new HashMap<>();

    LedTails(Loop loop, Executor files, List<Group<Shard>> shards) {
        this.loop = loop;
        this.files = files;
        this.shards = shards;
    }

    private Shard copyOf(int index) {
        Shard shard = index < shards.size() ? shards.get(index).copy() : null;
        if (shard == null) {
            throw Refusal.unavailable(Shard.folder(index) + " has moved");
        }
        return shard;
    }

    Future<Map<Integer, BackupRequest.Paused>> pause(BackupRequest.Pause request) {
        if (request.onlyKeep()) {
            return Calls.forEach(request.positions().entrySet(), wanted -> {
                        Replica<?> replica = copyOf(wanted.getKey()).replica();
                        return Calls.get(loop, replica.loop(), () -> {
                            replica.tail.keepFrom(wanted.getValue());
                            return true;
                        });
                    })
                    .map(Map.of());
        }
        return Calls.map(request.positions().entrySet(), wanted -> pause(wanted.getKey(), wanted.getValue()))
                .map(all -> {
                    paused.put(request.id(), all);
                    loop.schedule(FORGET_MILLIS, () -> paused.remove(request.id()));
                    return all.stream()
                            .collect(Collectors.toMap(
                                    Led::shard,
                                    led -> new BackupRequest.Paused(
                                            led.pause().position, led.pause().messagesBehind, led.catalogVersion())));
                });
    }

    private Future<Led> pause(int index, long position) {
        Shard shard = copyOf(index);
        Replica<?> replica = shard.replica();
        return Calls.get(
                loop,
                replica.loop(),
                () -> new Led(
                        index,
                        shards.get(index),
                        replica.loop(),
                        replica.tail.pause(position),
                        shard.sessions().catalogVersion));
    }

    /** A leader has applied all that was acknowledged only if its last batch is of its own term. That is confirmed after the pause, which is thus short. */
    Future<Boolean> resume(String id) {
        List<Led> all = paused.remove(id);
        if (all == null) {
            throw Refusal.unavailable("the pause has lapsed");
        }
        return Calls.map(all, led -> Calls.get(loop, led.loop(), led.pause()::end))
                .compose(held -> {
                    if (held.contains(false)) {
                        throw Refusal.unavailable("the shards could not all be paused at one moment");
                    }
                    return HeldShards.confirm(
                            loop,
                            all.stream()
                                    .collect(Collectors.toMap(
                                            Led::group, led -> led.pause().stamp.term())));
                });
    }

    Future<byte[]> read(BackupRequest.ReadJournal request) {
        Tail tail = copyOf(request.shard()).replica().tail;
        return Calls.offLoop(
                loop, files, () -> ByteBufUtil.getBytes(tail.read(request.fromPosition(), request.toPosition())));
    }
}
