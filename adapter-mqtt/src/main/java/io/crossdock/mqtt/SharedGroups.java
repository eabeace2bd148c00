package io.crossdock.mqtt;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Who belongs to each {@code $share} group, offline members included. A group's queue is named by the subscribed string
 * and lasts as long as the group has members. Safe on any loop; rebuilt from the stored sessions at each start.
 */
final class SharedGroups {
    private final Supplier<Session> system;
    private final Map<String, Set<String>> members = new HashMap<>();
    private final Map<String, Future<Void>> deletions = new HashMap<>();

    SharedGroups(Supplier<Session> system) {
        this.system = system;
    }

    /** Completes once the queue can be declared: an earlier group of this name may still be deleting its own. */
    synchronized Future<Void> join(String group, String clientId) {
        members.computeIfAbsent(group, ignored -> new HashSet<>()).add(clientId);
        Future<Void> deletion = deletions.get(group);
        return deletion == null ? Futures.done() : Futures.on(system.get().loop(), deletion);
    }

    Future<Void> leave(String group, String clientId) {
        Promise<Void> deleted = Promise.promise();
        synchronized (this) {
            Set<String> remaining = members.get(group);
            if (remaining == null || !remaining.remove(clientId) || !remaining.isEmpty()) {
                return Futures.done();
            }
            members.remove(group);
            deletions.put(group, deleted.future());
        }
        return delete(group).onComplete(ignored -> {
            synchronized (this) {
                deletions.remove(group, deleted.future());
            }
            deleted.complete();
        });
    }

    /** For the start: the groups whose members all had live sessions. */
    synchronized Future<Void> deleteUnused() {
        return Futures.settled(system.get().queues().list().stream()
                .filter(queue -> queue.kind() == QueueSpec.Kind.SUBSCRIPTION)
                .map(QueueSpec::name)
                .filter(name -> name.startsWith(TopicNames.SHARE_PREFIX) && !members.containsKey(name))
                .map(this::delete)
                .toList());
    }

    /** If this fails, the next start deletes the queue. */
    private Future<Void> delete(String group) {
        return system.get().queues().delete(group).otherwiseEmpty();
    }
}
