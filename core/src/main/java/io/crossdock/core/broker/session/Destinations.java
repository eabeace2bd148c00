package io.crossdock.core.broker.session;

import io.crossdock.api.Address;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.vertx.core.Future;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds queues and logs by name, and creates them on first use. Any loop may call it. */
public record Destinations(Definitions definitions, GeneratedQueues generated, boolean autoCreate) {
    private static final Logger LOG = LoggerFactory.getLogger(Destinations.class);

    public boolean exists(Address address) {
        return definitions.catalog().exists(address)
                || (address instanceof Address.Queue && generated.mayExist(address.name()));
    }

    /** Whether only the broker makes a queue of this name, and so never by use. */
    public static boolean isReserved(String name) {
        return name.startsWith(QueueSpec.RESERVED_PREFIX) || GeneratedName.matches(name);
    }

    /** Throws unless it exists or using it would create it. */
    public void checkUsable(Address address) {
        if (address instanceof Address.Exchange && !exists(address)) {
            throw Refusal.notFound("there is no exchange " + Text.quote(address.name()));
        }
        if (!exists(address) && (!autoCreate || isReserved(address.name()))) {
            throw Refusal.notFound(
                    Text.quote(address.toString()) + " does not exist" + (autoCreate ? "" : ", and autoCreate is off"));
        }
        if (address instanceof Address.Queue && !exists(address)) {
            new NewNames(definitions.catalog()).checkFirstUse(address.name());
        }
    }

    public Future<Void> ensure(ClientSession session, Address address) {
        checkUsable(address);
        return exists(address)
                ? Future.succeededFuture()
                : create(session.loop(), session.owner(), address, session.newQueueSettings);
    }

    public Future<Void> create(Loop from, Owner owner, Address address, Settings ofQueue) {
        return (address instanceof Address.Queue
                        ? definitions.defineQueue(
                                from, owner, QueueSpec.named(address.name()).withSettings(ofQueue), false)
                        : definitions.defineLog(from, owner, LogSpec.named(address.name()), false))
                .mapEmpty();
    }

    /** Creates what is about to be read, if that is wanted and allowed. */
    public Future<Void> prepareToRead(ClientSession session, Address address, boolean create) {
        session.limits().address(address);
        if (!create || exists(address)) {
            return Future.succeededFuture();
        }
        session.rights().check(Action.RECEIVE, address);
        return ensure(session, address);
    }

    /** Ends an abandoned subscription, and keeps its messages in an ordinary queue. */
    public Future<Void> setAside(Loop from, QueueDefinition queue, long maxBytes) {
        return definitions
                .setAside(from, queue, maxBytes)
                .map(name -> {
                    LOG.warn(
                            "The abandoned subscription {} has ended. Its messages are kept in the queue {}",
                            Text.quote(queue.name()),
                            Text.quote(name));
                    return name;
                })
                .mapEmpty();
    }
}
