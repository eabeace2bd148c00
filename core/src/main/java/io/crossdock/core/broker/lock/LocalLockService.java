package io.crossdock.core.broker.lock;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The locks themselves. The first request in a name's queue holds the lock, and is told to go when another waits. */
public final class LocalLockService implements LockService {
    private final Map<String, ArrayDeque<LockRequest>> lines = new HashMap<>();

    @Override
    public synchronized void join(LockRequest request) {
        ArrayDeque<LockRequest> line = lines.computeIfAbsent(request.name(), unused -> new ArrayDeque<>(1));
        if (!line.isEmpty() && !request.takesOver()) {
            request.refused(Refusal.conflict("is in use by another connection"));
            return;
        }
        line.add(request);
        if (line.size() == 1) {
            request.granted();
        } else if (line.size() == 2) {
            line.element().displaced();
        }
    }

    @Override
    public synchronized void leave(LockRequest request) {
        ArrayDeque<LockRequest> line = lines.get(request.name());
        if (line == null) {
            return;
        }
        boolean held = line.element() == request;
        line.remove(request);
        LockRequest next = line.peek();
        if (next == null) {
            lines.remove(request.name());
        } else if (held) {
            next.granted();
            if (line.size() > 1) {
                next.displaced();
            }
        }
    }

    @Override
    public synchronized Future<Optional<String>> holder(Loop from, int shard, String name) {
        return Future.succeededFuture(
                Optional.ofNullable(lines.get(name)).map(line -> line.element().user()));
    }
}
