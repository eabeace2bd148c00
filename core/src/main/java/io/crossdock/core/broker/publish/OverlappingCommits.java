package io.crossdock.core.broker.publish;

import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A session's commits that are under way together, such as a window of MQTT's QoS 2. Owned by the session's loop.
 *
 * <p>Commits may overlap if they use the same shards, and all but their changes of state lies on the one that decides.
 * Each shard answers in order, so they pass every phase in order. Recovery finishes the other shard's parts in any order,
 * which does no harm as long as no two change the same key.
 */
final class OverlappingCommits {
    private final Set<List<String>> keys = new HashSet<>();
    private List<Integer> shards = List.of();
    private int running;
    private @Nullable Promise<Void> ended;

    boolean isIdle() {
        return running == 0;
    }

    /** Only one caller waits at a time. */
    Future<Void> whenIdle() {
        if (isIdle()) {
            return Future.succeededFuture();
        }
        ended = Promise.promise();
        return ended.future();
    }

    /** Starts the commit, or returns null if it may not overlap with those that run, or with any. */
    <T> @Nullable Future<T> tryToJoin(Work work, Supplier<Future<T>> commit) {
        List<Integer> own = List.copyOf(work.byShard().keySet());
        List<Op> prepared =
                work.byShard().values().stream().skip(1).flatMap(List::stream).toList();
        if (own.size() > 2
                || !(isIdle() || own.equals(shards))
                || !prepared.stream().allMatch(Op.Change.class::isInstance)) {
            return null;
        }
        List<List<String>> changed = prepared.stream()
                .map(op -> ((Op.Change) op).change())
                .map(change -> Arrays.asList(change.group(), change.key()))
                .toList();
        if (!Collections.disjoint(keys, changed) || changed.stream().anyMatch(key -> key.contains(null))) {
            return null;
        }
        shards = own;
        keys.addAll(changed);
        running++;
        return commit.get().andThen(result -> {
            changed.forEach(keys::remove);
            Promise<Void> waiting = ended;
            if (--running == 0 && waiting != null) {
                ended = null;
                waiting.complete();
            }
        });
    }
}
