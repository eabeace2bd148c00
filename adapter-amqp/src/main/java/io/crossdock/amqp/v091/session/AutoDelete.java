package io.crossdock.amqp.v091.session;

import io.crossdock.amqp.v091.topology.Declaration;
import io.crossdock.api.Address;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Deletes an auto-delete queue when the last of its consumers has left. */
record AutoDelete(Channel channel, Session session) {
    private static final Duration ORPHAN_LIFETIME = Duration.ofMinutes(1);

    /**
     * Attaches a consumer. If its node crashes, nothing sees it leave, and the rest of a cluster runs on. So there an
     * auto-delete queue is given its expiry now. A single node deletes the transient ones when it starts.
     */
    Future<Void> join(String queue, Supplier<Future<Void>> attach) {
        return inTurn(queue, attach).onSuccess(attached -> {
            QueueSpec spec = channel.owner.isInCluster() ? autoDeleted(queue) : null;
            if (spec != null) {
                // It is refused if the queue has gone already, or for a user who could not delete it either.
                Future<?> unused = keepForReturn(spec);
            }
        });
    }

    /** Deletes an auto-delete queue whose last consumer has just left. */
    Future<Void> deleteIfAbandoned(String queue) {
        QueueSpec spec = autoDeleted(queue);
        if (spec == null) {
            return Future.succeededFuture();
        }
        if (channel.owner.isSentAway()) {
            return keepForReturn(spec);
        }
        Address address = new Address.Queue(queue);
        return inTurn(
                queue,
                () -> session.queues()
                        .describe(queue)
                        .compose(status ->
                                status.consumers() == 0 ? channel.queues.delete(address) : Future.succeededFuture()));
    }

    /** A consumer that did not choose to leave will declare the queue on another node. If it never does, the queue expires. */
    private Future<Void> keepForReturn(QueueSpec spec) {
        return spec.kind() == QueueSpec.Kind.TEMPORARY
                        || !spec.settings().get(QueueSettings.EXPIRES_AFTER).isZero()
                ? Future.succeededFuture()
                : session.queues()
                        .configure(spec.name(), Settings.NONE.with(QueueSettings.EXPIRES_AFTER, ORPHAN_LIFETIME));
    }

    /**
     * Consumers join and leave an auto-delete queue one at a time. Otherwise the last to leave could delete it under one
     * that has just joined. An exclusive queue has only one connection, and needs no lock.
     */
    private Future<Void> inTurn(String queue, Supplier<Future<Void>> work) {
        QueueSpec spec = autoDeleted(queue);
        return spec == null || spec.kind() == QueueSpec.Kind.TEMPORARY
                ? work.get()
                : session.exclusively("auto-delete/" + queue, work);
    }

    /** Null unless the queue exists and was declared as auto-delete. */
    private @Nullable QueueSpec autoDeleted(String queue) {
        QueueSpec spec = session.queues().find(queue);
        Declaration declared = spec == null ? null : Declaration.parse(spec.attribute());
        return declared != null && declared.autoDelete() ? spec : null;
    }
}
