package io.crossdock.core.engine.transaction;

import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.codec.StreamRecord;
import io.crossdock.core.engine.log.Partitioner;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.routing.Destination;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.write.Op;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Operations by shard, in the order in which the shards were first named. */
public final class Work {
    private final Map<Integer, List<Op>> byShard = new LinkedHashMap<>(4);

    public static Work of(Map<Integer, List<Op>> byShard) {
        Work work = new Work();
        work.byShard.putAll(byShard);
        return work;
    }

    public void add(int shard, Op op) {
        byShard.computeIfAbsent(shard, unused -> new ArrayList<>(2)).add(op);
    }

    void addAll(Work other) {
        other.byShard.forEach((shard, ops) -> ops.forEach(op -> add(shard, op)));
    }

    /** Keyless messages that are sent to a log by name go to the partition that {@code turn} picks. */
    public void store(Message sent, Route route, int turn) {
        store(sent, route, turn, null, null);
    }

    /** See {@link Op.Match} for the publisher, and for the log that it comes from. */
    public void store(Message sent, Route route, int turn, @Nullable Client publisher, @Nullable String source) {
        Message message = route.addressed(sent);
        for (Destination.ToResidents shard : route.residents()) {
            add(
                    shard.shard(),
                    new Op.Match(message, shard.namespace(), publisher, source, shard.epoch(), Op.Match.ALL_SLOTS));
        }
        for (Route.QueueGroup group : route.queues()) {
            add(group.shard(), new Op.Enqueue(message, group.ids()));
        }
        for (LogDefinition log : route.logs()) {
            int partition = Partitioner.partition(message, log.partitions(), turn);
            Message record = log.isStream() ? StreamRecord.wrap(message) : message;
            add(log.shards().get(partition), new Op.Append(record, new PartitionId(log.id(), partition)));
        }
        for (int i = 0; i < route.hops().size(); i++) {
            store(route.hops().get(i).message(), route.hops().get(i).route(), turn);
        }
    }

    public void retain(Message message, Placement placement) {
        if (isRetained(message)) {
            add(placement.of(message.address().name()), new Op.Retain(message, placement.namespace()));
        }
    }

    public static boolean isRetained(Message message) {
        return message.retain() && message.address() instanceof Topic;
    }

    public Map<Integer, List<Op>> byShard() {
        return byShard;
    }
}
