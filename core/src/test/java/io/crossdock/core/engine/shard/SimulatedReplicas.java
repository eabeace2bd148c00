package io.crossdock.core.engine.shard;

import io.crossdock.api.LogSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.log.Codecs;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.disk.DiskQuota;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.journal.LocalJournal;
import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.journal.Stamp;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.log.remote.RemoteStorage;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.Heap;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.queue.QueueHost;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.sim.Scheduler;
import io.crossdock.core.sim.SimulatedDisk;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Replicas of one shard, with a replicated log whose entries the test commits or loses. The shard holds one log. */
final class SimulatedReplicas {
    static final PartitionId PARTITION = new PartitionId(1, 0);

    private record Proposal(long term, long sequence, byte[] batch, boolean deletesFiles) {}

    final Scheduler scheduler = new Scheduler(new Random(1), 1_900_000_000_000L);
    final Member first = new Member();
    final Member second = new Member();
    private final ArrayDeque<Proposal> proposed = new ArrayDeque<>();
    private long lastTerm;
    private long lastIndex;

    final class Member {
        private final SimulatedDisk disk = new SimulatedDisk();
        ShardHost host;
        Shard shard;

        Member() {
            start();
        }

        private void start() {
            TurnLoop loop = scheduler.newLoop();
            Pressure pressure = new Pressure();
            FreeSpace space = new FreeSpace(disk, pressure, 0, 0);
            shard = new Shard(
                    0,
                    loop,
                    new Storage(
                            disk,
                            (path, workers) -> new LocalJournal(disk, path, 16, 42, space, workers),
                            name -> new Workers(scheduler.newThread(), scheduler.newThread(), scheduler.newThread()),
                            space,
                            pressure,
                            new MemoryBudget(Settings.NONE, Heap.ofThisProcess(true)),
                            new MessageCodec(List.of()),
                            Codecs.NONE,
                            1 << 20,
                            Long.MAX_VALUE,
                            Long.MAX_VALUE,
                            5_000,
                            RemoteStorage.NONE));
            try {
                shard.recover();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            // A log asks its namespace only for these two.
            Map<String, Object> parts = Map.of(
                    "watch",
                            new Watch(
                                    () -> 1,
                                    List.of(loop),
                                    new BrokerCatalog().defaultNamespace(),
                                    topic -> true,
                                    null),
                    "disk", new DiskQuota(0, pressure));
            Class<?>[] type = {QueueHost.Neighbours.class};
            var namespace = (QueueHost.Neighbours) Proxy.newProxyInstance(
                    type[0].getClassLoader(), type, (proxy, method, arguments) -> parts.get(method.getName()));
            host = new ShardHost(0, loop);
            host.define(new LogDefinition(1, List.of(0), new Owner("u", "", "test", 0), LogSpec.named("l")), namespace);
            host.reach(1, 1);
            scheduler.runUntilIdle();
        }

        /** Starts again from a checkpoint. */
        void restart() {
            shard.replica().close();
            scheduler.runUntilIdle();
            start();
        }

        ShardLeader lead() {
            long term = ++lastTerm;
            return host.lead(shard, new Proposals() {
                private long sequence;

                @Override
                public long term() {
                    return term;
                }

                @Override
                public long propose(ByteBuf batch, boolean deletesFiles) {
                    proposed.add(new Proposal(term, ++sequence, ByteBufUtil.getBytes(batch), deletesFiles));
                    return sequence;
                }
            });
        }

        long records() {
            return shard.state.logs.get(PARTITION).endOffset;
        }
    }

    int proposedBatches() {
        return proposed.size();
    }

    void loseProposals() {
        scheduler.runUntilIdle();
        proposed.clear();
    }

    /** Returns whether there was a batch to commit. */
    boolean commitOne() {
        scheduler.runUntilIdle();
        Proposal next = proposed.poll();
        if (next != null) {
            Stamp stamp = new Stamp(next.term(), ++lastIndex, next.sequence());
            for (Member member : List.of(first, second)) {
                ByteBuf bytes = Unpooled.buffer().writeZero(Stamp.SIZE_BYTES).writeBytes(next.batch());
                member.shard.replica().follow(stamp, bytes, next.deletesFiles(), failure -> {});
            }
            scheduler.runUntilIdle();
        }
        return next != null;
    }

    void commitAll() {
        while (commitOne()) {
            // Each batch that commits lets the leader propose its next.
        }
    }
}
