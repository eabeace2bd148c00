package io.crossdock.core.broker.session;

import io.crossdock.api.QueueSpec;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The queues that go with one session. */
public final class TemporaryQueues implements ClientSession.Resource {
    private final Definitions definitions;
    private final OpenSessions sessions;
    private final ClientSession session;

    /** Each name with the way to delete its queue. */
    private final Map<String, Supplier<Future<?>>> owned = new HashMap<>();

    TemporaryQueues(Definitions definitions, OpenSessions sessions, ClientSession session) {
        this.definitions = definitions;
        this.sessions = sessions;
        this.session = session;
    }

    public Future<Boolean> define(QueueSpec spec, boolean replace) {

        session.requireOpen();
        sessions.temporaryOwners.putIfAbsent(spec.name(), session);
        checkOwned(spec.name());
        Future<Boolean> defined = definitions.defineQueue(session.loop(), session.owner(), spec, replace);
        owned.put(spec.name(), () -> defined.transform(ended -> delete(spec.name())));
        return defined.andThen(result -> {
            if (result.failed() && own(spec.name()) == null) {
                forget(spec.name());
            }
        });
    }

    /** Takes on a generated queue that its shard is making. One that fails is deleted too, since it may have been made all the same. */
    public Future<String> keep(String name, Future<?> made, Supplier<Future<Void>> delete) {
        Supplier<Future<?>> end = () -> made.transform(ended -> {
            forget(name);
            return delete.get();
        });
        sessions.temporaryOwners.put(name, session);
        owned.put(name, end);
        return made.onFailure(refused -> {
                    // The caller hears of the first failure, and need not wait for this.
                    Future<?> unused = end.get();
                })
                .map(name);
    }

    public boolean isOwned(String name) {
        return sessions.temporaryOwners.get(name) == session;
    }

    public void checkOwned(String name) {
        if (!isOwned(name) && !session.isSystem()) {
            throw Definitions.ownedElsewhere(name);
        }
    }

    public void forget(String name) {
        if (owned.remove(name) != null) {
            sessions.temporaryOwners.remove(name, session);
        }
    }

    @Override
    public Future<Void> release() {
        return Calls.forEach(List.copyOf(owned.values()), Supplier::get);
    }

    /** Another node may have made one of this name first. */
    private @Nullable QueueDefinition own(String name) {
        QueueDefinition queue = definitions.catalog().queue(name);
        return queue != null
                        && queue.spec().kind() == QueueSpec.Kind.TEMPORARY
                        && queue.owner().incarnation() == session.owner().incarnation()
                ? queue
                : null;
    }

    private Future<Boolean> delete(String name) {
        QueueDefinition queue = own(name);
        return (queue != null ? definitions.deleteQueue(session.loop(), queue) : Future.succeededFuture(false))
                .andThen(done -> forget(name));
    }
}
