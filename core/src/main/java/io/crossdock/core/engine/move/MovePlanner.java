package io.crossdock.core.engine.move;

import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.catalog.QueueDefinition;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Chooses the next move: a queue that an operator has sent somewhere, then slots, and then the queues that follow those. */
public final class MovePlanner {
    private MovePlanner() {}

    /** The moves of the catalog's queues that are due. Until the slots are even, only those that an operator asked for. */
    public static List<Move> ofQueues(BrokerCatalog catalog, Layout layout) {
        if (layout.pins().isEmpty() && !layout.rebalancing()) {
            return List.of();
        }
        boolean even = slotsToMove(layout) == 0;
        List<Move> moves = new ArrayList<>();
        for (Catalog namespace : catalog.namespaces()) {
            for (QueueDefinition queue : namespace.queues()) {
                int wanted = layout.wantedFor(namespace.id(), queue);
                if (wanted != queue.shard() && (even || layout.pins().containsKey(queue.id()))) {
                    moves.add(new Move(
                            layout.version() + 1, queue.shard(), wanted, new BitSet(), queue.id(), Move.Phase.COPYING));
                }
            }
        }
        moves.sort(Comparator.comparing((Move move) -> !layout.pins().containsKey(move.queueId()))
                .thenComparing(Move::queueId));
        return moves;
    }

    public static int slotsToMove(Layout layout) {
        return IntStream.range(0, layout.shards())
                .map(shard -> Math.max(0, layout.surplusOf(shard)))
                .sum();
    }

    /**
     * Null if nothing is due.
     *
     * @param skip how many moves have failed in a row, so that one which cannot be made does not keep the others waiting
     */
    static @Nullable Move next(BrokerCatalog catalog, Layout layout, int maxSlots, int skip) {
        List<Move> moves = new ArrayList<>(ofQueues(catalog, layout));
        if (layout.rebalancing()) {
            int[] surplus =
                    IntStream.range(0, layout.shards()).map(layout::surplusOf).toArray();
            List<Integer> fullestFirst = IntStream.range(0, surplus.length)
                    .boxed()
                    .sorted(Comparator.comparing(shard -> -surplus[shard]))
                    .toList();
            int to = fullestFirst.get(surplus.length - 1);
            for (int from : fullestFirst) {
                BitSet slots = new BitSet();
                layout.slotsOf(from).stream()
                        .limit(Math.max(0, Math.min(maxSlots, Math.min(surplus[from], -surplus[to]))))
                        .forEach(slots::set);
                if (!slots.isEmpty()) {
                    moves.add(new Move(layout.version() + 1, from, to, slots, 0, Move.Phase.COPYING));
                }
            }
        }
        return moves.isEmpty() ? null : moves.get(skip % moves.size());
    }
}
