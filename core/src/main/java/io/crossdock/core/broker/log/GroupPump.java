package io.crossdock.core.broker.log;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Text;
import io.crossdock.api.log.GroupCopies;
import io.crossdock.core.broker.publish.Room;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ShardCursors;
import io.crossdock.core.engine.transaction.Work;
import io.vertx.core.Future;
import java.util.Map;

/** Keeps a window of a log's records in a shared group's queue. The cursors live on the queue's shard. */
final class GroupPump extends LogPump {
    private static final long WINDOW_MESSAGES = 2_048;
    private static final long WINDOW_BYTES = 8 << 20;

    final QueueDefinition queue;
    final LogQuery query;
    final GroupState state;
    private final Room room;
    private final Route route;

    GroupPump(
            Context context,
            Room room,
            Loop loop,
            LogDefinition log,
            QueueDefinition queue,
            LogQuery query,
            Map<String, byte[]> stored) {
        super(context, loop, log, forGroup(query, queue), stored, "The group " + Text.quote(queue.name()));
        this.room = room;
        this.queue = queue;
        this.query = query;
        this.state = GroupState.of(shards.placement(), queue);
        this.route = Route.toQueue(queue);
    }

    /** The pages of a group keep each record's bytes, so that a Kafka share consumer gets exactly those. */
    private static LogQuery forGroup(LogQuery query, QueueDefinition queue) {
        return new LogQuery(
                query.log(),
                query.from(),
                query.partition(),
                query.filter(),
                query.selector(),
                new LogQuery.Group(queue.name(), false));
    }

    @Override
    Future<Void> ready() {
        return shards.get(queue.shard())
                .ask(loop, new QueueCommand.AwaitRoom(queue.id(), WINDOW_MESSAGES, WINDOW_BYTES));
    }

    @Override
    Future<LogPage> carry(int partition) {
        if (room.lacks(route)) {
            throw room.refusal(route);
        }
        return read(partition).compose(page -> {
            if (page.nextOffset() == cursors.nextOffset(partition)) {
                return Future.succeededFuture(page);
            }
            Work work = new Work();
            work.add(queue.shard(), ShardCursors.put(state.name(), partition, page.nextOffset()));
            page.records().forEach(record -> work.store(copy(record), route, 0));
            return shards.commit(loop, work).map(page);
        });
    }

    /** The log's retention decides how long a record lives, so its copy does not expire. */
    private static Message copy(LogRecord record) {
        return record.message().toBuilder()
                .expiresAtMillis(0)
                .annotations(GroupCopies.place(record))
                .build();
    }
}
