package io.crossdock.core.broker.admin;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.QueueSpec;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import java.util.Set;
import java.util.TreeSet;

/** Finds what fills only for as long as one user has its rights. */
final class Feeds {
    private Feeds() {}

    /** See {@link Users#feeds}. */
    static Set<String> of(Catalog catalog, String user) {
        Set<String> fed = new TreeSet<>();
        for (QueueDefinition queue : catalog.queues()) {
            if (queue.owner().user().equals(user)
                    && !queue.spec().subscriptions().isEmpty()
                    && (queue.spec().kind() == QueueSpec.Kind.ORDINARY || Access.isShared(queue))) {
                fed.add(new Address.Queue(queue.name()).toString());
            }
        }
        for (LogDefinition log : catalog.logs()) {
            boolean owns = log.owner().user().equals(user);
            if (owns && (!log.spec().subscriptions().isEmpty() || HomeTopic.captures(log.spec()))) {
                fed.add(new Address.Log(log.name()).toString());
            }
            if (owns && HomeTopic.publishes(log.spec())) {
                fed.add(HomeTopic.of(log.name()).toString());
            }
        }
        for (ExchangeBinding binding : catalog.exchanges().allBindings()) {
            Owner owner = catalog.exchanges().ownerOf(binding);
            QueueDefinition queue = binding.destination() instanceof Address.Queue to ? catalog.queue(to.name()) : null;
            if (owner != null
                    && owner.user().equals(user)
                    && (queue == null || queue.spec().kind() != QueueSpec.Kind.TEMPORARY)) {
                fed.add(binding.destination().toString());
            }
        }
        return fed;
    }
}
