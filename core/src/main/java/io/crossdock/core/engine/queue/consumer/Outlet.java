package io.crossdock.core.engine.queue.consumer;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;

/** How a queue reaches one consumer. Called on the shard's loop. */
public interface Outlet {
    /** The window with which a consumer attaches. */
    int FIRST_WINDOW_BYTES = 8 << 10;

    void deliver(Handover handover, Message message);

    /** The next message has this size and does not fit the window. Nothing more comes until that grows. */
    void starved(int sizeBytes);

    void ended(Refusal why);
}
