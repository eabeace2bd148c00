package io.crossdock.core.engine.queue;

import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.Page;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Predicate;

/** Visits a queue's pages in order, one for each task, loading those that are stored. */
record PageWalk(QueueLeader queue) {
    /** Gets a page's live entries, and answers whether to go on. */
    @FunctionalInterface
    interface Visitor {
        Future<Boolean> visit(Page page, List<Entry> entries);
    }

    Future<Void> visit(Predicate<Page> wanted, Visitor visitor) {
        return visitFrom(0, wanted, visitor);
    }

    Future<Void> visitFrom(long firstId, Predicate<Page> wanted, Visitor visitor) {
        long[] next = {Ids.page(firstId)};
        return Calls.repeat(() -> {
            for (Page page : queue.state.pages.tailMap(next[0], true).values()) {
                if (wanted.test(page) && queue.isOpen()) {
                    next[0] = page.number + 1;
                    return queue.host.store().columns(page).transform(columns -> {
                        if (page.isEmpty() || !queue.isOpen()) {
                            return Future.succeededFuture(true);
                        }
                        return columns.failed()
                                ? Future.failedFuture(columns.cause())
                                : visitor.visit(page, page.liveEntries(columns.result()));
                    });
                }
            }
            return Future.succeededFuture(false);
        });
    }
}
