package io.crossdock.core.engine.queue;

import io.crossdock.api.ConsumerOptions;
import io.vertx.core.Promise;
import org.jspecify.annotations.Nullable;

/** A consumer, as its queue sees it. Beside its credit it has a window of bytes, which its node has reserved for it. */
final class AttachedConsumer {

    final long id;
    final ConsumerOptions options;
    final Outlet outlet;
    Cursor cursor;
    long credit;
    long windowBytes = Outlet.FIRST_WINDOW_BYTES;
    long unsettled;
    /** The next message did not fit its window, and it has been told. */
    boolean starved;
    /** The message that was loaded for it. It gets that one even if its window has shrunk meanwhile. */
    long loadedId = Ids.NONE;

    boolean attached = true;

    @Nullable
    Promise<Void> drain;

    AttachedConsumer(long id, ConsumerOptions options, Outlet outlet, Cursor cursor) {
        this.id = id;
        this.options = options;
        this.outlet = outlet;
        this.cursor = cursor;
    }

    void dropCredit() {
        credit = 0;
        Promise<Void> waiting = drain;
        drain = null;
        if (waiting != null) {
            waiting.complete();
        }
    }
}
