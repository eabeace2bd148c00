package io.crossdock.core.engine.log;

import io.crossdock.api.Refusal;
import io.crossdock.core.engine.log.store.PartitionId;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that each reader of many follows, and which of them have changed since it last asked. Unlike a watch, an
 * interest outlasts its answer, so a reader names each partition only once. Owned by the shard's loop.
 */
final class Interests {
    /** The reader's node may have gone without a word, so an interest ends when it has not been used for this long. */
    private static final long IDLE_MILLIS = 120_000;

    private static final class Interest {
        final Set<PartitionId> followed = new HashSet<>();
        final Set<PartitionId> changed = new LinkedHashSet<>();

        @Nullable
        Promise<List<PartitionId>> waiting;

        long askedMillis;

        void answer() {
            Promise<List<PartitionId>> promise = waiting;
            if (promise != null) {
                List<PartitionId> all = List.copyOf(changed);
                waiting = null;
                changed.clear();
                promise.complete(all);
            }
        }
    }

    private final Map<Object, Interest> byKey = new LinkedHashMap<>();
    private final Map<PartitionId, Set<Interest>> byPartition = new LinkedHashMap<>();

    /**
     * Completes with the followed partitions that have changed, once there is one or the reader asks again. It fails if the
     * interest has ended, and the reader must then assume that all have changed.
     */
    Future<List<PartitionId>> await(
            Object key, boolean first, List<PartitionId> added, List<PartitionId> removed, long nowMillis) {
        Interest interest = first ? byKey.computeIfAbsent(key, unused -> new Interest()) : byKey.get(key);
        if (interest == null) {
            throw ended();
        }
        interest.answer();
        interest.askedMillis = nowMillis;
        for (PartitionId partition : removed) {
            interest.followed.remove(partition);
            unlist(interest, partition);
        }
        for (PartitionId partition : added) {
            interest.followed.add(partition);
            byPartition
                    .computeIfAbsent(partition, unused -> new LinkedHashSet<>(2))
                    .add(interest);
        }
        Promise<List<PartitionId>> answer = Promise.promise();
        interest.waiting = answer;
        if (!interest.changed.isEmpty()) {
            interest.answer();
        }
        return answer.future();
    }

    private void unlist(Interest interest, PartitionId partition) {
        Set<Interest> interested = byPartition.get(partition);
        if (interested != null && interested.remove(interest) && interested.isEmpty()) {
            byPartition.remove(partition);
        }
    }

    void changed(PartitionId partition) {
        Set<Interest> interested = byPartition.get(partition);
        if (interested != null) {
            for (Interest interest : List.copyOf(interested)) {
                interest.changed.add(partition);
                interest.answer();
            }
        }
    }

    void dropped(long logId) {
        byPartition.keySet().stream()
                .filter(partition -> partition.logId() == logId)
                .toList()
                .forEach(this::changed);
    }

    void end(Object key) {
        Interest interest = byKey.remove(key);
        if (interest != null) {
            interest.followed.forEach(partition -> unlist(interest, partition));
            if (interest.waiting != null) {
                interest.waiting.fail(ended());
            }
        }
    }

    void expire(long nowMillis) {
        byKey.entrySet().stream()
                .filter(entry -> nowMillis - entry.getValue().askedMillis > IDLE_MILLIS)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::end);
    }

    private static Refusal ended() {
        return Refusal.gone("the shard no longer follows these partitions");
    }
}
