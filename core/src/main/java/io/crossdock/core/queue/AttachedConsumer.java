package io.crossdock.core.queue;

import io.crossdock.api.ConsumerOptions;
import io.vertx.core.Promise;
import org.jspecify.annotations.Nullable;

/** A consumer, as its queue sees it. Beside its credit it has a window of bytes, so a stalled socket costs little. */
final class AttachedConsumer {
    static final long WINDOW_BYTES = 2 << 20;

    final long id;
    final ConsumerOptions options;
    final Outlet outlet;
    Cursor cursor;
    long credit;
    long windowBytes = WINDOW_BYTES;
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
