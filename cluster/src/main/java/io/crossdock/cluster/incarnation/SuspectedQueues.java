package io.crossdock.cluster.incarnation;

import io.crossdock.api.Loop;
import io.crossdock.api.QueueSpec;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.replication.LiveIncarnations;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/**
 * The temporary queues of incarnations that are silent or retired. It deletes the retired ones'. Any thread reads their ids;
 * the rest runs on the first loop.
 */
final class SuspectedQueues {
    private record Suspect(Catalog namespace, QueueDefinition queue) {}

    private final Loop loop;
    private final BrokerCatalog catalog;
    private final Node node;
    private final List<Suspect> queues = new ArrayList<>();
    private final Set<Long> deleting = new HashSet<>();
    private Set<Long> silent = Set.of();
    private LiveIncarnations live = LiveIncarnations.EMPTY;
    private volatile Set<Long> ids = Set.of();
    private volatile Set<Long> incarnations = Set.of();

    SuspectedQueues(Loop loop, BrokerCatalog catalog, Node node) {
        this.loop = loop;
        this.catalog = catalog;
        this.node = node;
    }

    Set<Long> ids() {
        return ids;
    }

    /** Those whose generated queues are suspected. The shards delete those by themselves. */
    Set<Long> incarnations() {
        return incarnations;
    }

    /**
     * It reads all definitions only when the incarnations have changed.
     *
     * @param isResponsible whether this node is the one to delete the queues of a shard
     */
    void review(Set<Long> nowSilent, LiveIncarnations nowLive, IntPredicate isResponsible) {
        boolean changed = !nowSilent.equals(silent) || !nowLive.equals(live);
        if (changed) {
            silent = nowSilent;
            live = nowLive;
            incarnations =
                    silent.stream().filter(each -> !live.isRetired(each)).collect(Collectors.toUnmodifiableSet());
            queues.clear();
            catalog.namespaces()
                    .forEach(namespace -> namespace.queues().stream()
                            .filter(queue -> queue.spec().kind() == QueueSpec.Kind.TEMPORARY)
                            .filter(queue -> isOrphan(queue)
                                    || silent.contains(queue.owner().incarnation()))
                            .forEach(queue -> queues.add(new Suspect(namespace, queue))));
        }
        if (queues.removeIf(this::isDeleted) || changed) {
            ids = queues.stream().map(suspect -> suspect.queue().id()).collect(Collectors.toUnmodifiableSet());
        }
        for (Suspect suspect : queues) {
            QueueDefinition queue = suspect.queue();
            if (isOrphan(queue) && isResponsible.test(queue.shard()) && deleting.add(queue.id())) {
                node.deleteOrphan(loop, suspect.namespace(), queue).onComplete(done -> deleting.remove(queue.id()));
            }
        }
    }

    private boolean isOrphan(QueueDefinition queue) {
        return live.isRetired(queue.owner().incarnation());
    }

    private boolean isDeleted(Suspect suspect) {
        QueueDefinition queue = suspect.queue();
        QueueDefinition current = suspect.namespace().queue(queue.name());
        return current == null || current.id() != queue.id();
    }
}
