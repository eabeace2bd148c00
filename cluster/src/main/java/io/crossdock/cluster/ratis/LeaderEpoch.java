package io.crossdock.cluster.ratis;

import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.journal.Stamp;
import io.crossdock.core.engine.replication.LeadershipListener;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.util.List;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * This node's leadership of one group during one Raft term. It begins by proposing an empty batch, and becomes active
 * when that batch is applied, because every earlier batch has then been applied too. Once ended, it submits nothing
 * more. Batches go to Ratis from the group's thread, since submitting may block. They do not wait for
 * each other's commit, but none is submitted until Ratis has taken the one before, so the log has no holes.
 */
final class LeaderEpoch<C extends Closeable> implements Proposals {
    private static final long RETRY_MILLIS = 10;

    final C copy;
    final @Nullable LeadershipListener<C> listener;
    private final Group<C> group;
    private final long term;
    private final long firstSequence;
    private volatile boolean ended;

    LeaderEpoch(Group<C> group, long term, C copy, @Nullable LeadershipListener<C> listener) {
        this.group = group;
        this.term = term;
        this.copy = copy;
        this.listener = listener;
        firstSequence = propose(Unpooled.EMPTY_BUFFER, false);
    }

    @Override
    public long term() {
        return term;
    }

    @Override
    public long propose(ByteBuf batch, boolean deletesFiles) {
        long sequence = group.nextSequence();
        List<ByteString> pieces = Entries.split(term, sequence, batch, deletesFiles);
        group.thread.execute(() -> {
            // A transfer of leadership refuses entries for a moment, and may then be called off.
            while (!ended && !pieces.stream().allMatch(group.division::append)) {
                Threads.pause(RETRY_MILLIS);
            }
        });
        return sequence;
    }

    void applied(Stamp stamp) {
        if (listener != null && stamp.term() == term && stamp.sequence() == firstSequence) {
            listener.lead(copy, this, stamp.index());
        }
    }

    void end() {
        ended = true;
    }
}
