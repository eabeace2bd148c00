package io.crossdock.core.engine.journal;

import io.netty.buffer.ByteBuf;

/** Where a leader in a cluster sends its batches. Each one that commits comes back through {@link Replica#follow}. */
public interface Proposals {
    long term();

    /**
     * Copies the batch, and keeps offering it for as long as the term lasts. Several may be on their way, and none commits
     * unless all that were proposed before it do.
     *
     * @param deletesFiles whether each replica must sync it before applying it
     * @return its sequence number
     */
    long propose(ByteBuf batch, boolean deletesFiles);
}
