package io.crossdock.core.engine.queue.consumer;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.core.engine.queue.store.Ids;
import io.vertx.core.Promise;
import org.jspecify.annotations.Nullable;

/** A consumer, as its queue sees it. Beside its credit it has a window of bytes, which its node has reserved for it. */
public final class AttachedConsumer {

    public final long id;
    public final ConsumerOptions options;
    public final Outlet outlet;
    public Cursor cursor;
    public long credit;
    public long windowBytes = Outlet.FIRST_WINDOW_BYTES;
    public long unsettled;

    /** How many messages without a key it gave back that are not yet available again. */
    public int returning;
    /** The next message did not fit its window, and its node has been told so. */
    public boolean starved;
    /** The message that was read from disk for this consumer, which gets it even if its window has shrunk meanwhile. */
    public long loadedId = Ids.NONE;

    public boolean attached = true;

    public @Nullable Promise<Void> drain;

    public AttachedConsumer(long id, ConsumerOptions options, Outlet outlet, Cursor cursor) {
        this.id = id;
        this.options = options;
        this.outlet = outlet;
        this.cursor = cursor;
    }

    public void dropCredit() {
        credit = 0;
        Promise<Void> waiting = drain;
        drain = null;
        if (waiting != null) {
            waiting.complete();
        }
    }
}
