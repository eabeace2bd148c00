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
 * @param log the one whose records the messages are, on which each receiver needs the right as well
 * @param open whether that log is open to its home topic, so that only a denial keeps its records from a receiver
 */
public record OwnersGuard(Permissions permissions, Catalog catalog, Address.@Nullable Log log, boolean open)
        implements Guard {
    /** A live subscriber of one of this node's sessions. */
    public interface Subscriber extends Destination.Live {
        /** Any thread may ask. */
        Owner owner();

        /** Whether it has had a filter that is wider than its rights. Any thread may ask. */
        boolean isWide();
    }

    public OwnersGuard(Permissions permissions, Catalog catalog) {
        this(permissions, catalog, null, false);
    }

    @Override
    public boolean passes(Owner owner, Topic topic) {
        return isTemporary(topic) || mayReceive(owner, topic);
    }

    /** A grant that depends on the client id cannot match with one that is longer than every name. */
    @Override
    public boolean passesEveryClient(Owner owner, Topic topic) {
        String stranger =
                "?".repeat(topic.name().length() + (log == null ? 0 : log.name().length()) + 1);
        return !permissions.anyRoleDenies() && passes(new Owner(owner.user(), stranger, owner.protocol(), 0), topic);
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
    public boolean passes(Destination.Live subscriber, Topic topic) {
        if (!(subscriber instanceof Subscriber own)) {
            return log == null || open;
        }
        if (own.isWide()) {
            return passes(own.owner(), topic);
        } else if (log == null && !permissions.anyRoleDenies()) {
            return true;
        }
        Owner owner = own.owner();
        return getsRecords(owner) && (isTemporary(topic) || !permissions.withholds(owner, topic));
    }

    @Override
    public Guard forRecordsOf(LogDefinition source) {
        return new OwnersGuard(permissions, catalog, new Address.Log(source.name()), HomeTopic.isOpen(source.spec()));
    }

    private boolean mayReceive(Owner owner, Address source) {
        return permissions.mayReceive(owner, source) && getsRecords(owner);
    }

    private boolean getsRecords(Owner owner) {
        return log == null || (open ? !permissions.withholds(owner, log) : permissions.mayReceive(owner, log));
    }

    private boolean isTemporary(Topic topic) {
        return catalog.hasScope(topic.name(), QueueSpec.Scope.TEMPORARY_TOPIC);
    }
}
