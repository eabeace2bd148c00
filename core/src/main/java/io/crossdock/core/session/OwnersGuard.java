package io.crossdock.core.session;

import io.crossdock.api.Address;
import io.crossdock.api.SpaceBinding;
import io.crossdock.api.Topic;
import io.crossdock.core.definitions.Catalog;
import io.crossdock.core.definitions.Owner;
import io.crossdock.core.routing.Guard;
import io.crossdock.core.security.Permissions;

/** Holds stored subscriptions and bindings to the rights that their owners have now. */
record OwnersGuard(Permissions permissions, Catalog catalog) implements Guard {
    @Override
    public boolean passes(Owner owner, Topic topic) {
        return Access.isTemporaryTopic(topic) || permissions.mayReceive(owner, topic);
    }

    @Override
    public boolean passes(SpaceBinding binding, Address source) {
        if (!permissions.loginsRequired()) {
            return true;
        }
        Owner owner = catalog.spaces().ownerOf(binding);
        return owner != null && permissions.mayReceive(owner, source);
    }
}
