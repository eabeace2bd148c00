package io.crossdock.core.broker.server;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Subscription;
import io.crossdock.api.admin.TopicMapping;
import io.crossdock.core.broker.log.LogPumps;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.DefinitionWeights;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.catalog.ShardInterests;
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.routing.Binding;
import io.crossdock.core.engine.routing.Destination;
import io.crossdock.core.engine.routing.Router;
import io.crossdock.core.engine.routing.StoredBindings;
import io.crossdock.core.engine.shard.ShardHost;
import io.vertx.core.Handler;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Carries changes of definitions to the shards and the router. A shard hears of a queue before anything routes to it. */
final class CatalogEffects implements Catalog.Observer {
    private final ServedNamespace namespace;
    private final List<ShardHost> shards;
    private final StoredBindings bindings;
    private final LogPumps pumps;
    private final Router router;
    private final DefinitionWeights weights;
    private final Set<String> exchanges = new HashSet<>();
    private final Map<Share, Binding> shownTopics = new HashMap<>();

    /** A pump looks its log up from another loop, so it hears of the log only once the catalog shows it. */
    private final Handler<Runnable> onceShown;

    CatalogEffects(ServedNamespace namespace, Handler<Runnable> onceShown) {
        this.namespace = namespace;
        this.onceShown = onceShown;
        pumps = namespace.pumps;
        weights = namespace.weights;
        shards = namespace.node.hosts;
        router = namespace.router;
        bindings = new StoredBindings(router);
    }

    @Override
    public void queueChanged(@Nullable QueueDefinition before, @Nullable QueueDefinition after) {
        weights.changed(DefinitionWeights.of(before), DefinitionWeights.of(after));
        if (after != null) {
            shards.get(after.shard()).define(after, namespace.deadLetters);
            boolean moved = before != null && before.shard() != after.shard();
            if (moved || ResidentIds.contains(after.id())) {
                namespace.node.gates.locations.setQueue(after.id(), after.shard());
            }
            if (before != null && moved) {
                shards.get(before.shard()).giveUpQueue(before.id());
            }
            if ((before == null || moved) && after.spec().kind() != QueueSpec.Kind.SUBSCRIPTION) {
                router.setDestination(
                        new Address.Queue(after.name()), new Destination.ToQueue(after.id(), after.shard()));
            }
            bindings.set(after);
            if (before != null && Access.isShared(after) && !before.owner().equals(after.owner())) {
                namespace.sharedReaders.review(null);
            }
        } else if (before != null) {
            bindings.remove(before.id());
            leadToLoan(new Address.Queue(before.name()));
            shards.get(before.shard()).dropQueue(before.id());
            pumps.queueDeleted(before);
            namespace.node.gates.locations.forgetQueue(before.id());
        }
    }

    @Override
    public void logChanged(@Nullable LogDefinition before, @Nullable LogDefinition after) {
        weights.changed(DefinitionWeights.of(before), DefinitionWeights.of(after));
        if (after != null) {
            after.shards().stream()
                    .distinct()
                    .forEach(shard -> shards.get(shard).define(after, namespace.deadLetters));
            namespace.sharedReaders.review(after);
            onceShown.handle(() -> pumps.logDefined(after));
            router.setDestination(new Address.Log(after.name()), new Destination.ToLog(after));
            bindings.set(after);
        } else if (before != null) {
            bindings.remove(before.id());
            leadToLoan(new Address.Log(before.name()));
            before.shards().stream()
                    .distinct()
                    .forEach(shard -> shards.get(shard).dropLog(before.id()));
            pumps.logDeleted(before, false);
        }
    }

    @Override
    public void exchangeChanged(String name, @Nullable ExchangeSpec spec) {
        if (spec != null ? exchanges.add(name) : exchanges.remove(name)) {
            weights.changed(0, (spec != null ? 1 : -1) * DefinitionWeights.ofExchange(name));
        }
        router.setExchange(name, spec);
    }

    @Override
    public void bindingChanged(ExchangeBinding binding, boolean present) {
        weights.changed(0, (present ? 1 : -1) * DefinitionWeights.of(binding));
        router.setBinding(binding, present);
    }

    @Override
    public void grew(long sizeBytes) {
        if (sizeBytes != 0) {
            weights.changed(0, sizeBytes);
        }
    }

    @Override
    public void interestsChanged(Collection<ShardInterests> interests) {
        bindings.set(
                namespace.catalog.id(),
                interests,
                namespace.node.catalog.layout().epoch());
    }

    @Override
    public void defaultsChanged() {
        shards.forEach(host -> host.reviewResidents(namespace.catalog.id()));
    }

    @Override
    public void rolesChanged() {
        namespace.rightsChanged();
        namespace.node.loops.forEach(loop -> loop.execute(() -> namespace.sessions.review(loop, null)));
    }

    @Override
    public void shareChanged(Share share, boolean present) {
        TopicMapping topics = share.topics;
        if (topics != null && share.from == namespace.catalog && present) {
            Binding binding =
                    new Binding(namespace.routing.crossings().of(share), Subscription.of(topics.source()), "");
            shownTopics.put(share, binding);
            router.replace(List.of(), List.of(binding));
        } else if (shownTopics.containsKey(share)) {
            router.replace(List.of(requireNonNull(shownTopics.remove(share))), List.of());
        } else if (topics == null && share.to == namespace.catalog) {
            Address alias = share.alias();
            if (namespace.catalog.loan(alias) != null || !namespace.catalog.exists(alias)) {
                leadToLoan(alias);
            }
        }
    }

    /** For an address at which the namespace has nothing of its own. */
    private void leadToLoan(Address address) {
        Share loan = namespace.catalog.loan(address);
        router.setDestination(
                address, loan == null ? null : namespace.routing.crossings().of(loan));
    }

    @Override
    public void borrowedLogChanged(@Nullable LogDefinition before, @Nullable LogDefinition after) {
        if (after != null) {
            onceShown.handle(() -> pumps.logDefined(after));
        } else if (before != null) {
            pumps.logDeleted(before, true);
        }
    }
}
