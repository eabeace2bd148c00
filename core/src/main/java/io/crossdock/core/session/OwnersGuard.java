package io.crossdock.core.session;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.SpaceBinding;
import io.crossdock.api.Topic;
import io.crossdock.core.definitions.Catalog;
import io.crossdock.core.definitions.LogDefinition;
import io.crossdock.core.definitions.Owner;
import io.crossdock.core.routing.Destination;
import io.crossdock.core.routing.Guard;
import io.crossdock.core.security.Permissions;
import org.jspecify.annotations.Nullable;

/**
 * Holds stored subscriptions and bindings to the rights that their owners have now.
 *
 * @param log one on which each receiver needs the right as well, since the messages are its records
 */
record OwnersGuard(Permissions permissions, Catalog catalog, Address.@Nullable Log log) implements Guard {
    OwnersGuard(Permissions permissions, Catalog catalog) {
        this(permissions, catalog, null);
    }

    @Override
    public boolean passes(Owner owner, Topic topic) {
        return Access.isTemporaryTopic(topic) || mayReceive(owner, topic);
    }

    @Override
    public boolean passes(SpaceBinding binding, Address source) {
        if (!permissions.loginsRequired()) {
            return true;
        }
        Owner owner = catalog.spaces().ownerOf(binding);
        return owner != null && mayReceive(owner, source);
    }

    @Override
    public boolean passes(Destination.Live subscriber) {
        return log == null
                || (subscriber instanceof LiveSubscriptions live && permissions.mayReceive(live.owner(), log));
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
