package io.crossdock.core.broker.server;

import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.StoredBackups;
import io.crossdock.core.engine.disk.ObjectStore;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.engine.shard.Shard;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** Takes a node's backups, one at a time, and answers for its object store. */
final class DataAdmin implements ObjectStoreAdmin {
    private final NodeResources resources;
    private final NodeParts node;
    private final AtomicBoolean backingUp = new AtomicBoolean();

    DataAdmin(NodeResources resources, NodeParts node) {
        this.resources = resources;
        this.node = node;
    }

    <T> Future<T> backUp(Session session, String what, Function<Backup.Snapshot, Future<T>> copy) {
        return Calls.attempt(() -> {
            ((ClientSession) session).rights().checkBrokerAdmin();
            if (!backingUp.compareAndSet(false, true)) {
                throw Refusal.busy("another backup is being taken");
            }
            Audit.record("backup", session.user(), session.client(), what);
            Future<Backup.Snapshot> taken = resources.role().snapshot(session.loop());
            return taken.compose(copy).andThen(done -> backingUp.set(false));
        });
    }

    @Override
    public Future<Saved> backUp(Session session, String name) {
        return Calls.attempt(() -> {
            ((ClientSession) session).rights().checkBrokerAdmin();
            StoredBackups.checkName(name);
            StoredBackups backups = new StoredBackups(store());
            return backUp(
                    session,
                    "all data, to the object store as " + name,
                    snapshot -> Backup.drain(
                            session.loop(), snapshot, () -> backups.create(name, resources.folder(), snapshot)));
        });
    }

    @Override
    public boolean exists() {
        return node.storage.remote().exists();
    }

    private ObjectStore store() {
        if (!exists()) {
            throw Refusal.notFound("this broker has no object store; set objectStore.url");
        }
        return node.storage.remote().store();
    }

    @Override
    public Future<List<Shard>> status(Session session) {
        return Calls.attempt(() -> {
            ((ClientSession) session).rights().checkBrokerMonitor();
            return askEachShard(session, false);
        });
    }

    @Override
    public Future<Void> claim(Session session) {
        return Calls.attempt(() -> {
            ClientSession own = (ClientSession) session;
            own.rights().checkBrokerAdmin();
            return own.audited("object-store-claimed", store().urlOf(""), askEachShard(session, true))
                    .mapEmpty();
        });
    }

    private Future<List<Shard>> askEachShard(Session session, boolean takeOver) {
        store();
        return Calls.map(
                List.copyOf(node.handles), shard -> shard.ask(session.loop(), new LogCommand.UseObjectStore(takeOver)));
    }
}
