package io.crossdock.core.queue;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;

/** The way from a queue to one consumer. Called on the shard's loop. */
public interface Outlet {
    void deliver(Handover handover, Message message);

    void ended(Refusal why);
}
