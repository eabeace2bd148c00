package io.crossdock.core.broker.consume;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The sessions that read a shared subscription of another owner. The router fills its queue by the owner's rights, so each of
 * them must be allowed to read every log whose records reach it from a home topic. Any loop may call it.
 */
public final class SharedReaders {
    private final class Reader implements ClientSession.Resource {
        final ClientSession session;
        final String queue;

        Reader(ClientSession session, String queue) {
            this.session = session;
            this.queue = queue;
        }

        @Override
        public Future<Void> release() {
            readers.remove(Map.entry(session, queue));
            return Future.succeededFuture();
        }
    }

    private final Catalog catalog;
    private final Permissions permissions;
    private final Map<Map.Entry<ClientSession, String>, Reader> readers = new ConcurrentHashMap<>();

    public SharedReaders(Catalog catalog, Permissions permissions) {
        this.catalog = catalog;
        this.permissions = permissions;
    }

    /** Throws a refusal, or else watches the session until it closes. Call it on the session's loop. */
    void admit(ClientSession session, QueueDefinition queue) {
        if (session.rights().isAdmin() || queue.spec().subscriptions().isEmpty()) {
            return;
        }
        readers.computeIfAbsent(
                Map.entry(session, queue.name()), unused -> session.keep(new Reader(session, queue.name())));
        try {
            catalog.logs().forEach(log -> check(session, queue, log));
        } catch (Refusal refusal) {
            session.forget(requireNonNull(readers.remove(Map.entry(session, queue.name()))));
            throw refusal;
        }
    }

    /** Closes the connections that may not read this log, which is new or changed. Null stands for every log. */
    public void review(@Nullable LogDefinition changed) {
        readers.values()
                .forEach(reader -> reader.session.loop().execute(() -> {
                    QueueDefinition queue = catalog.queue(reader.queue);
                    try {
                        if (queue != null) {
                            (changed == null ? catalog.logs() : List.of(changed))
                                    .forEach(log -> check(reader.session, queue, log));
                        }
                    } catch (Refusal refusal) {
                        reader.session.hangUp(refusal.detail());
                    }
                }));
    }

    private void check(ClientSession session, QueueDefinition queue, LogDefinition log) {
        Topic home = HomeTopic.of(log.name());
        if (queue.spec().subscriptions().stream()
                .noneMatch(each -> each.filter().matches(home))) {
            return;
        }
        Address source = new Address.Log(log.name());
        boolean onlyOwnerMay = HomeTopic.isOpen(log.spec())
                ? permissions.withholds(session.owner(), source) && !permissions.withholds(queue.owner(), source)
                : permissions.mayReceive(queue.owner(), source) && !permissions.mayReceive(session.owner(), source);
        if (onlyOwnerMay && permissions.letsPublish(log)) {
            throw session.rights()
                    .forbidden("receive on " + Text.quote(source.toString())
                            + ", whose records this shared subscription gets");
        }
    }
}
