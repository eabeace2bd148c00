package io.crossdock.core.engine.catalog;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import java.util.List;

/** A queue as it is defined now. Its id is never reused, and its shard changes only by a {@link Move}. */
public record QueueDefinition(long id, int shard, Owner owner, QueueSpec spec, Settings effective, QueuePolicy policy) {
    public String name() {
        return spec.name();
    }

    public QueueSpec.Scope scope() {
        return spec.scope();
    }

    /** Whether its shard holds its definition, rather than the catalog. */
    public boolean isResident() {
        return ResidentIds.isGenerated(id) || (ResidentIds.contains(id) && scope().isResident());
    }

    /** Whether it can be moved by itself. A resident queue moves with its slot. */
    public boolean isMovable() {
        return !isResident() && spec.kind() != QueueSpec.Kind.TEMPORARY && scope() != QueueSpec.Scope.LOG_GROUP;
    }

    QueueDefinition withSubscriptions(List<Subscription> subscriptions) {
        return new QueueDefinition(id, shard, owner, spec.withSubscriptions(subscriptions), effective, policy);
    }
}
