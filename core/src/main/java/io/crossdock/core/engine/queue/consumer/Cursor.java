package io.crossdock.core.engine.queue.consumer;

import io.crossdock.api.Message;
import io.crossdock.core.engine.selector.Selector;
import org.jspecify.annotations.Nullable;

/**
 * How far the consumers with one selector have looked. Nothing before {@code from} is available to them, and a message
 * that the selector turned down is never read for it again.
 */
public final class Cursor {
    static final long END = Long.MAX_VALUE;

    public final @Nullable String text;
    public final @Nullable Selector selector;
    public final IdSet unwanted = new IdSet();

    /** A rank; see {@link Backlog#rank}. */
    long from;

    int consumers;

    /** Set once a consumer has refused a message for itself alone. */
    public boolean personal;

    /** The last round of dispatch in which this cursor found nothing to deliver. */
    public long stalledInRound = -1;

    Cursor(@Nullable String text, @Nullable Selector selector) {
        this.text = text;
        this.selector = selector;
    }

    public boolean isSelective() {
        return selector != null || personal;
    }

    public boolean wants(long id, Message message, int failures) {
        if (!isSelective()) {
            return true;
        }
        if (selector != null && !unwanted.contains(id) && !selector.matches(message, failures)) {
            unwanted.add(id);
        }
        return !unwanted.contains(id);
    }
}
