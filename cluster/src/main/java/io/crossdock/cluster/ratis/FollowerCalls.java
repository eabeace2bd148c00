package io.crossdock.cluster.ratis;

import io.crossdock.cluster.transport.Threads;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;

/**
 * Runs other nodes' Raft calls for one group in the order of their arrival, on a thread of its own, since Ratis may
 * block. An append does not wait for the sync of the one before, so that several share a sync; but it is answered after it.
 */
final class FollowerCalls {
    /** Ratis never ends the writes of a log that it closes, and all later calls would wait for them. */
    private static final long SYNC_SECONDS = 5;

    private final Group<?> group;
    private final ExecutorService thread;

    /** A leader that gives up on a hung disk dials again and again, and its requests must not pile up here. */
    private final Semaphore room = new Semaphore(PipelinedAppender.MAX_REQUESTS + 8);

    /** Never fails. Owned by the thread. */
    private CompletableFuture<?> earlierAppends = CompletableFuture.completedFuture(null);

    FollowerCalls(Group<?> group) {
        this.group = group;
        thread = Threads.single(group.name() + "-follower");
    }

    <T> Future<T> run(Callable<T> call) {
        return start(() -> CompletableFuture.completedFuture(call.call()));
    }

    Future<AppendEntriesReplyProto> append(AppendEntriesRequestProto request) {
        return start(() -> {
            if (request.getEntriesCount() == 0) {
                // Ratis commits only what is synced, so the leader's commit index must wait for that.
                earlierAppends.join();
            }
            CompletableFuture<AppendEntriesReplyProto> reply = group.division
                    .appendFromLeader(request)
                    .orTimeout(SYNC_SECONDS, TimeUnit.SECONDS)
                    .thenCombine(earlierAppends, (own, earlier) -> checked(own));
            earlierAppends = reply.exceptionally(failure -> null);
            return reply;
        });
    }

    /** Ratis answers at once for entries that are sent again, though their first write may have failed. */
    private AppendEntriesReplyProto checked(AppendEntriesReplyProto reply) {
        if (reply.getMatchIndex() > group.division.lastIndex()) {
            throw new IllegalStateException("entry " + reply.getMatchIndex() + " is not synced");
        }
        return reply;
    }

    private <T> Future<T> start(Callable<CompletableFuture<T>> call) {
        if (!room.tryAcquire()) {
            return Future.failedFuture(new IOException(group.name() + " is behind with its Raft log"));
        }
        Promise<T> answer = Promise.promise();
        thread.execute(() -> {
            try {
                CompletableFuture<T> result = call.call();
                group.syncVote();
                result.whenComplete(answer::complete);
            } catch (Exception | OutOfMemoryError e) {
                answer.fail(e);
            }
        });
        return answer.future().andThen(ended -> room.release());
    }
}
