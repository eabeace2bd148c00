package io.crossdock.core.broker.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One namespace's open sessions on this node. It has them follow changes of rights. Any loop may call it. */
public final class OpenSessions {
    /** Each set belongs to its loop. */
    private final Map<Loop, Set<ClientSession>> sessions = new LinkedHashMap<>();

    private final Map<Loop, Map<String, Traffic>> traffic = new HashMap<>();

    /** The session of each consumer that is attached from this node, by the consumer's id. */
    final Map<Long, ClientSession> consumers = new ConcurrentHashMap<>();

    /** The session of each temporary queue that was made on this node, by the queue's name. */
    final Map<String, ClientSession> temporaryOwners = new ConcurrentHashMap<>();

    public OpenSessions(List<? extends Loop> loops) {
        for (Loop loop : loops) {
            sessions.put(loop, Collections.newSetFromMap(new IdentityHashMap<>(1)));
            traffic.put(loop, new ConcurrentHashMap<>());
        }
    }

    Traffic traffic(Loop loop, String protocol) {
        return requireNonNull(traffic.get(loop)).computeIfAbsent(protocol, Traffic::new);
    }

    public List<Traffic> traffic() {
        return traffic.values().stream()
                .flatMap(ofLoop -> ofLoop.values().stream())
                .toList();
    }

    public @Nullable ClientSession ofConsumer(long id) {
        return consumers.get(id);
    }

    /** Runs a question on each loop, which alone may look at its sessions. */
    public <T> Future<List<T>> onEachLoop(Loop from, Function<Loop, Future<T>> question) {
        return Calls.map(sessions.keySet(), loop -> Calls.ask(from, loop, () -> question.apply(loop)));
    }

    public Set<ClientSession> on(Loop loop) {
        return requireNonNull(sessions.get(loop));
    }

    /** Has the user's sessions on the calling loop take up their current rights. Null stands for every user. */
    public void review(Loop loop, @Nullable String user) {
        on(loop).stream()
                .filter(session -> user == null || session.user().equals(user))
                .toList()
                .forEach(ClientSession::review);
    }

    public void tellOfDrain() {
        sessions.forEach((loop, open) -> loop.execute(() -> List.copyOf(open).forEach(ClientSession::drainBegan)));
    }
}
