package io.crossdock.core.broker.admin;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.ShardAdmin;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Move;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.move.MovePlanner;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a session's right to change the layout, and stores the change.
 *
 * @param moveFacts what the nodes have announced of the moves that they made
 */
public record SessionShards(Definitions definitions, Supplier<Stream<String>> moveFacts, ClientSession session)
        implements ShardAdmin {
    private BrokerCatalog broker() {
        return definitions.catalog().broker();
    }

    @Override
    public Future<Progress> progress() {
        return Calls.attempt(() -> {
            session.rights().checkBrokerMonitor();
            Layout layout = broker().layout();
            Move move = layout.move();
            int queues = MovePlanner.ofQueues(broker(), layout).size();
            String id = move == null ? "none" : move.id() + " ";
            return Future.succeededFuture(new Progress(
                    layout.shards(),
                    IntStream.range(0, layout.shards())
                            .mapToObj(shard -> layout.slotsOf(shard).cardinality())
                            .toList(),
                    MovePlanner.slotsToMove(layout),
                    queues,
                    move == null && queues == 0 && !layout.rebalancing(),
                    moveFacts
                            .get()
                            .filter(fact -> fact.startsWith(id))
                            .mapToLong(fact -> Long.parseLong(fact.substring(id.length())))
                            .sum(),
                    layout.problem()));
        });
    }

    @Override
    public Future<Void> setShards(int count) {
        return change("shards-set", String.valueOf(count), layout -> {
            if (count < layout.shards() || count > Layout.MAX_SHARDS) {
                throw Refusal.invalid("there are " + layout.shards() + " shards, and they can only be added to, up to "
                        + Layout.MAX_SHARDS);
            }
            return count == layout.shards() ? null : layout.withShards(count);
        });
    }

    @Override
    public Future<Void> moveQueue(String name, int shard) {
        return change("queue-moved", name + " to shard " + shard, layout -> {
            Catalog catalog = definitions.catalog();
            QueueDefinition queue =
                    name.startsWith(QueueSpec.RESERVED_PREFIX) ? catalog.queue(name) : catalog.requireQueue(name);
            if (queue == null || !queue.isMovable()) {
                throw Refusal.invalid(
                        "a temporary queue, a log's group and a client's own subscription cannot be moved by themselves");
            } else if (shard < 0 || shard >= layout.shards()) {
                throw Refusal.invalid(
                        "there is no shard " + shard + "; they are numbered from 0 to " + (layout.shards() - 1));
            }
            Map<Long, Integer> pins = new HashMap<>(layout.pins());
            pins.keySet()
                    .retainAll(broker().describe(pinned -> pins.containsKey(pinned.id()), log -> false)
                            .keySet());
            pins.put(queue.id(), shard);
            return layout.withPins(pins);
        });
    }

    private Future<Void> change(String event, String what, Function<Layout, @Nullable Layout> decide) {
        return Calls.attempt(() -> {
            session.rights().checkBrokerAdmin();
            return session.audited(event, what, definitions.changeLayout(session.loop(), decide))
                    .mapEmpty();
        });
    }
}
