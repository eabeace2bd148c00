package io.crossdock.core.broker.server;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.QueueSpec;
import io.crossdock.core.broker.log.LogPumps;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.DefinitionWeights;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.routing.Destination;
import io.crossdock.core.engine.routing.Router;
import io.crossdock.core.engine.routing.StoredBindings;
import io.crossdock.core.engine.shard.ShardHost;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Carries changes of definitions to the shards and the router. A shard hears of a queue before anything routes to it. */
final class CatalogEffects implements Catalog.Observer {
    private final List<ShardHost> shards;
    private final StoredBindings bindings;
    private final LogPumps pumps;
    private final Router router;
    private final DefinitionWeights weights;
    private final Set<String> exchanges = new HashSet<>();

    /** A pump looks its log up from another loop, so it hears of the log only once the catalog shows it. */
    private final List<LogDefinition> definedLogs = new ArrayList<>();

    private final Handler<Optional<String>> rightsChanged;
    private final Handler<@Nullable LogDefinition> sourcesChanged;

    CatalogEffects(
            List<ShardHost> shards,
            Router router,
            LogPumps pumps,
            DefinitionWeights weights,
            Handler<Optional<String>> rightsChanged,
            Handler<@Nullable LogDefinition> sourcesChanged) {
        this.sourcesChanged = sourcesChanged;
        this.rightsChanged = rightsChanged;
        this.pumps = pumps;
        this.weights = weights;
        this.shards = shards;
        this.router = router;
        this.bindings = new StoredBindings(router);
    }

    @Override
    public void queueChanged(@Nullable QueueDefinition before, @Nullable QueueDefinition after) {
        weights.changed(DefinitionWeights.of(before), DefinitionWeights.of(after));
        if (after != null) {
            shards.get(after.shard()).define(after);
            if (before == null && after.spec().kind() != QueueSpec.Kind.SUBSCRIPTION) {
                router.setDestination(
                        new Address.Queue(after.name()), new Destination.ToQueue(after.id(), after.shard()));
            }
            bindings.set(after);
            if (before != null && Access.isShared(after) && !before.owner().equals(after.owner())) {
                sourcesChanged.handle(null);
            }
        } else if (before != null) {
            bindings.remove(before.id());
            router.setDestination(new Address.Queue(before.name()), null);
            shards.get(before.shard()).dropQueue(before.id());
            pumps.queueDeleted(before);
        }
    }

    @Override
    public void logChanged(@Nullable LogDefinition before, @Nullable LogDefinition after) {
        weights.changed(DefinitionWeights.of(before), DefinitionWeights.of(after));
        if (after != null) {
            after.shards().stream()
                    .distinct()
                    .forEach(shard -> shards.get(shard).define(after));
            sourcesChanged.handle(after);
            definedLogs.add(after);
            router.setDestination(new Address.Log(after.name()), new Destination.ToLog(after));
            bindings.set(after);
        } else if (before != null) {
            bindings.remove(before.id());
            router.setDestination(new Address.Log(before.name()), null);
            before.shards().stream()
                    .distinct()
                    .forEach(shard -> shards.get(shard).dropLog(before.id()));
            pumps.logDeleted(before);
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
    public void reached(long version, long lastId) {
        shards.forEach(shard -> shard.reach(version, lastId));
        definedLogs.forEach(pumps::logDefined);
        definedLogs.clear();
    }

    @Override
    public void rightsChanged(@Nullable String user) {
        rightsChanged.handle(Optional.ofNullable(user));
        sourcesChanged.handle(null);
    }
}
