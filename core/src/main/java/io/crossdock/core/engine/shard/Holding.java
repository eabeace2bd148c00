package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.resident.Residents;
import io.crossdock.core.engine.retained.RetainedMessages;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.table.Table;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** What a shard holds of a move's slots or queue. */
record Holding(List<Long> queues, List<RetainedMessages.Row> retained, List<String> groups) {
    /** It reads snapshots off the loop, since finding a slot's names takes a pass over all of them. */
    static Future<Holding> find(ShardLeader shard, Move move) {
        if (move.queueId() != 0) {
            return shard.accumulator.applied().map(new Holding(List.of(move.queueId()), List.of(), List.of()));
        }
        return shard.accumulator.applied().compose(applied -> {
            Layout layout = shard.host.layout();
            Table.Snapshot<Residents.Row> residents = shard.state.residents.snapshot();
            Table.Snapshot<RetainedMessages.Row> retained = shard.state.retained.snapshot();
            Table.Snapshot<StoredState.Row> groups = shard.state.stored.snapshot();
            IntPredicate moves = slot -> slot >= 0 && move.slots().get(slot);
            return Calls.offLoop(
                    shard.loop,
                    shard.reader,
                    () -> new Holding(
                            rows(residents)
                                    .map(row -> row.resident.id)
                                    .filter(id -> move.takes(id, true))
                                    .toList(),
                            rows(retained)
                                    .filter(row -> moves.test(layout.slotOf(row.namespace(), row.topic())))
                                    .toList(),
                            rows(groups)
                                    .map(row -> row.name)
                                    .filter(name -> moves.test(StoredState.slotOf(name, layout)))
                                    .toList()));
        });
    }

    private static <R> Stream<R> rows(Iterable<R> snapshot) {
        return StreamSupport.stream(snapshot.spliterator(), false);
    }
}
