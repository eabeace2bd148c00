package io.crossdock.core.engine.queue;

import io.crossdock.api.Moved;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.vertx.core.Future;
import java.util.Iterator;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Removes or moves messages that an operator has picked by id. Those that a consumer holds, or that have gone, are left. */
record Picking(QueueLeader queue, Set<Long> ids) {
    Future<Long> remove() {
        return each(entry -> {
                    queue.trace(TraceEvent.Step.DROPPED, entry, "an operator deleted it");
                    queue.remove(entry.id(), entry.record());
                    queue.discarded(Discards.Cause.DELETED, 1);
                    return queue.host.accumulator().applied();
                })
                .compose(removed -> queue.host.accumulator().synced().map(stored -> removed.orThrow()));
    }

    Future<Moved> move(String target, Owner as) {
        return each(entry -> queue.deadLetters.moveTo(entry, target, as));
    }

    /** One at a time, which keeps their order and bounds what is read. */
    private Future<Moved> each(Function<Entry, Future<Void>> action) {
        Set<Long> pages = ids.stream().map(Ids::page).collect(Collectors.toSet());
        long[] done = {0};
        Future<Void> visited = queue.pages.visit(page -> pages.contains(page.number), (page, entries) -> {
            Iterator<Entry> left =
                    entries.stream().filter(entry -> ids.contains(entry.id())).iterator();
            Future<Void> pageDone = Calls.repeat(() -> {
                while (left.hasNext()) {
                    Entry entry = left.next();
                    if (queue.isWaiting(entry.id())) {
                        return action.apply(entry).map(applied -> ++done[0] > 0);
                    }
                }
                return Future.succeededFuture(false);
            });
            return pageDone.map(true);
        });
        return visited.transform(
                all -> Future.succeededFuture(new Moved(done[0], all.failed() ? Refusal.from(all.cause()) : null)));
    }
}
