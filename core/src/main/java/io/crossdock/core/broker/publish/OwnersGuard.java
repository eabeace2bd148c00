package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.routing.Destination;
import io.crossdock.core.engine.routing.Guard;
import org.jspecify.annotations.Nullable;

/**
 * Holds stored subscriptions and bindings to the rights that their owners have now.
 *
 * @param log one on which each receiver needs the right as well, since the messages are its records
 */
public record OwnersGuard(Permissions permissions, Catalog catalog, Address.@Nullable Log log) implements Guard {
    /** A live subscriber of one of this node's sessions. */
    public interface Subscriber extends Destination.Live {
        /** Any thread may ask. */
        Owner owner();
    }

    public OwnersGuard(Permissions permissions, Catalog catalog) {
        this(permissions, catalog, null);
    }

    @Override
    public boolean passes(Owner owner, Topic topic) {
        return catalog.hasScope(topic.name(), QueueSpec.Scope.TEMPORARY_TOPIC) || mayReceive(owner, topic);
    }

    @Override
    public boolean passes(ExchangeBinding binding, Address source) {
        if (!permissions.loginsRequired()) {
            return true;
        }
        Owner owner = catalog.exchanges().ownerOf(binding);
        return owner != null && mayReceive(owner, source);
    }

    @Override
    public boolean passes(Destination.Live subscriber) {
        return log == null || (subscriber instanceof Subscriber own && permissions.mayReceive(own.owner(), log));
    }

    @Override
    public Guard forRecordsOf(LogDefinition source) {
        return HomeTopic.isOpen(source.spec())
                ? this
                : new OwnersGuard(permissions, catalog, new Address.Log(source.name()));
    }

    private boolean mayReceive(Owner owner, Address source) {
        return permissions.mayReceive(owner, source) && (log == null || permissions.mayReceive(owner, log));
    }
}
