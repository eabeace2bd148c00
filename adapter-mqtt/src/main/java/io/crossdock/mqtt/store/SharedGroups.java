package io.crossdock.mqtt.store;

import io.crossdock.api.Futures;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.mqtt.codec.TopicNames;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Who belongs to each {@code $share} group, offline members included. The subscribed string names the group's queue, and
 * the stored state whose keys are its members. The queue lasts as long as it has any. Safe on any loop.
 */
public record SharedGroups(Supplier<Session> system) {

    /** Once this completes, the group's queue can be declared and will not be deleted as empty. */
    public Future<Void> join(String group, String clientId) {
        return alone(group, () -> system.get().state().write(List.of(StateChange.put(group, clientId, new byte[0]))));
    }

    public Future<Void> leave(String group, String clientId) {
        List<StateChange> removal = List.of(StateChange.remove(group, clientId));
        return alone(group, () -> system.get().state().write(removal).compose(ignored -> deleteIfEmpty(group)));
    }

    /** Removes the stale members and empty groups that a crash left. The check removes a member if it is stale. */
    Future<Void> tidy(
            Map<String, Map<String, byte[]>> stored,
            Predicate<String> onShard,
            BiFunction<String, String, Future<Void>> check) {
        List<Future<Void>> work = new ArrayList<>();
        stored.forEach((group, members) -> {
            if (group.startsWith(TopicNames.SHARE_PREFIX)) {
                members.keySet().forEach(clientId -> work.add(check.apply(group, clientId)));
            }
        });
        for (QueueSpec queue : system.get().queues().list()) {
            String group = queue.name();
            if (queue.kind() == QueueSpec.Kind.SUBSCRIPTION
                    && group.startsWith(TopicNames.SHARE_PREFIX)
                    && onShard.test(group)
                    && !stored.containsKey(group)) {
                work.add(alone(group, () -> deleteIfEmpty(group)));
            }
        }
        return Futures.settled(work);
    }

    /** If the delete fails, the next {@link #tidy} repeats it. */
    private Future<Void> deleteIfEmpty(String group) {
        return system.get()
                .state()
                .read(group)
                .compose(members ->
                        members.isEmpty() ? system.get().queues().delete(group).otherwiseEmpty() : Futures.done());
    }

    private Future<Void> alone(String group, Supplier<Future<Void>> change) {
        return system.get().exclusively(group, change);
    }
}
