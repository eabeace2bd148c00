package io.crossdock.core.broker.log;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Receiver;
import io.crossdock.core.broker.consume.PullingConsumer;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.trace.Spot;
import io.vertx.core.Future;
import java.util.List;

/** Pushes a log's records to one reader. */
public final class LogFollower extends PullingConsumer {
    private final LogCursors cursors;

    LogFollower(
            LogReads reads,
            ClientSession session,
            LogDefinition log,
            LogQuery query,
            List<Long> starts,
            Receiver receiver) {
        super(session, receiver);

        cursors = new LogCursors(reads, session.loop(), session.account().output(), log, query, starts, failure -> {
            if (failure != null) {
                end(failure);
            }
            pump();
        });
    }

    @Override
    protected boolean hasMore() {
        return cursors.hasMore();
    }

    @Override
    protected Future<Void> refresh() {
        cursors.lookAgain();
        return Future.succeededFuture();
    }

    @Override
    protected Future<Void> pull(int maxMessages) {
        int partition = cursors.takeTurn();
        return cursors.read(partition, maxMessages)
                .onSuccess(page -> show(partition, page))
                .mapEmpty();
    }

    private void show(int partition, LogPage page) {
        long next = page.nextOffset();
        for (LogRecord record : page.records()) {
            if (!push(new Seen(record.offset(), partition, 0), record.message())) {
                next = record.offset();
                break;
            }
            if (session.spans().isOn()) {
                session.spans()
                        .deliveredRecord(
                                session::party, cursors.log().name(), partition, record.offset(), record.message());
            }
            if (session.isWatched()) {
                Spot spot = Spot.inLog(cursors.log().name(), partition, record.offset());
                session.noteDelivered(spot.place(), record.message(), spot.describe());
            }
        }
        cursors.moved(partition, next, page.endOffset());
    }

    @Override
    public Future<Void> cancel() {
        cursors.close();
        return super.cancel();
    }
}
