package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.queue.QueueHost;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds this node's leader of one shard, if it has one, on that shard's loop. It follows the definitions of the shard's
 * queues and logs even while another node leads, so that it can take over at any time. Any thread may report a change
 * of definitions.
 */
public final class ShardHost {
    public final int index;
    public final TurnLoop loop;
    private final Map<Long, QueueHost.Neighbours> namespaces = new HashMap<>();

    /** How to tell a new leader of each queue and log, by id. */
    private final Map<Long, Consumer<ShardLeader>> defined = new TreeMap<>();

    private volatile @Nullable ShardLeader leader;
    private Runnable onCatalog = () -> {};
    private Layout layout = Layout.founding(1);
    private long catalogVersion = -1;
    private long lastId;

    public ShardHost(int index, TurnLoop loop) {
        this.index = index;
        this.loop = loop;
    }

    public void defineNamespace(QueueHost.Neighbours namespace) {
        loop.execute(() -> namespaces.put(namespace.namespace(), namespace));
    }

    public void dropNamespace(long id) {
        onLoop(() -> namespaces.remove(id), leading -> leading.queues.residents.dropNamespace(id));
    }

    /** The defaults by pattern have changed. */
    public void reviewResidents(long namespace) {
        onLoop(() -> {}, leading -> leading.queues.residents.review(namespace));
    }

    Collection<QueueHost.Neighbours> namespaces() {
        return namespaces.values();
    }

    QueueHost.@Nullable Neighbours namespace(long id) {
        return namespaces.get(id);
    }

    /** A later id may be that of a namespace which this node has yet to hear of. */
    boolean isDeleted(long namespace) {
        return namespace != Catalog.DEFAULT_ID && namespace <= lastId && !namespaces.containsKey(namespace);
    }

    public void define(QueueDefinition queue, QueueHost.Neighbours namespace) {
        remember(queue.id(), leading -> leading.queues.define(queue, namespace));
    }

    public void dropQueue(long queueId) {
        onLoop(() -> defined.remove(queueId), leading -> leading.queues.drop(queueId));
    }

    /** The queue has moved to another shard. The move deletes its messages here. */
    public void giveUpQueue(long queueId) {
        onLoop(() -> defined.remove(queueId), leading -> leading.queues.giveUp(queueId));
    }

    public void layOut(Layout next) {
        Layout[] before = {next};
        onLoop(
                () -> {
                    before[0] = layout;
                    layout = next;
                },
                leading -> leading.layoutChanged(before[0], next));
    }

    Layout layout() {
        return layout;
    }

    public void define(LogDefinition log, QueueHost.Neighbours namespace) {
        remember(log.id(), leading -> leading.logs.define(log, namespace.watch(), namespace.disk()));
    }

    public void dropLog(long logId) {
        onLoop(() -> defined.remove(logId), leading -> leading.logs.drop(logId));
    }

    private void remember(long id, Consumer<ShardLeader> pass) {
        onLoop(() -> defined.put(id, pass), pass);
    }

    /** Reports that every definition up to this version of the catalog has been passed on. */
    public void reach(long version, long lastIdGiven) {
        loop.execute(() -> {
            catalogVersion = version;
            lastId = lastIdGiven;
            ShardLeader leading = leader;
            if (leading != null) {
                leading.queues.residents.storeReleases();
            }
            onCatalog.run();
        });
    }

    private void onLoop(Runnable note, Consumer<ShardLeader> pass) {
        loop.execute(() -> {
            note.run();
            ShardLeader leading = leader;
            if (leading != null && leading.failure() == null) {
                pass.accept(leading);
            }
        });
    }

    public long catalogVersion() {
        return catalogVersion;
    }

    /** Runs whenever {@link #catalogVersion} has grown. */
    public void onCatalog(Runnable task) {
        onCatalog = task;
    }

    /** Whether this node has the definition of every queue and log that the shard's records name. */
    public boolean canLead(Shard shard) {
        return catalogVersion >= shard.state.sessions.catalogVersion;
    }

    /** Starts to lead the shard. A single node passes null for the proposals. */
    public ShardLeader lead(Shard shard, @Nullable Proposals proposals) {
        assert loop.isCurrent() : "a shard is used off its loop";
        ShardLeader next = new ShardLeader(shard, proposals, this);
        defined.values().forEach(pass -> pass.accept(next));
        leader = next;
        next.start(lastId);
        return next;
    }

    /** This node's latest leader of the shard, which may have stopped. Any thread may ask. */
    public @Nullable ShardLeader leader() {
        return leader;
    }
}
