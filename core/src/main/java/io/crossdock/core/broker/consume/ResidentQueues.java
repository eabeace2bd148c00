package io.crossdock.core.broker.consume;

import io.crossdock.api.Futures;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.StateChange;
import io.crossdock.api.admin.ResidentFigures;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.resident.ResidentQueue;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ResidentCommand;
import io.crossdock.core.engine.shard.ResidentCommand.Result;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds and changes the resident queues of one namespace, on their shards. It checks no permission. */
public record ResidentQueues(Catalog catalog, Shards shards, Loop loop) {

    private static final int MAX_NAMES = 32;
    /** Finds any queue, in the catalog or on its shard. A resident one comes without its subscriptions, unless those are wanted. */
    public Future<Optional<QueueDefinition>> find(String name, boolean withSubscriptions) {
        QueueDefinition known = catalog.queue(name);
        if (known != null || !Destinations.isReserved(name)) {
            return Future.succeededFuture(Optional.ofNullable(known));
        }
        int shard = shards.placement().of(name);
        return shards.get(shard)
                .ask(loop, new ResidentCommand.Find(catalog.id(), name, withSubscriptions))
                .map(found -> found.map(queue -> resolve(queue, shard)));
    }

    public Future<QueueDefinition> require(String name, boolean withSubscriptions) {
        return find(name, withSubscriptions).map(found -> found.orElseGet(() -> catalog.requireQueue(name)));
    }

    private QueueDefinition resolve(ResidentQueue queue, int shard) {
        return catalog.resolve(queue.id(), shard, queue.owner(), queue.spec());
    }

    /** Returns whether it is new. */
    Future<Boolean> create(Owner owner, QueueSpec spec) {
        var create = new ResidentCommand.Create(catalog.id(), shards.placement().slotOf(spec.name()), owner, spec);
        return change(shards.placement().of(spec.name()), create).map(result -> result == Result.ADDED);
    }

    /** See {@link ResidentCommand.Begin}. The result is empty if an earlier leader made the queue. */
    Future<Optional<QueueDefinition>> begin(Owner owner, QueueSpec spec, List<StateChange> state) {
        int shard = shards.placement().of(spec.name());
        return shards.get(shard)
                .ask(
                        loop,
                        new ResidentCommand.Begin(
                                catalog.id(), shards.placement().slotOf(spec.name()), owner, spec, state))
                .map(id -> id == 0 ? Optional.empty() : Optional.of(catalog.resolve(id, shard, owner, spec)));
    }

    /** A name for a new temporary queue, on a shard that is not away if it soon finds one. */
    String generateName(String prefix, UUID random, long incarnation) {
        for (int tries = 0; ; tries++) {
            UUID next = new UUID(random.getMostSignificantBits(), random.getLeastSignificantBits() + tries);
            String name = GeneratedName.of(prefix, next, incarnation);
            if (tries == MAX_NAMES || !shards.get(shards.placement().of(name)).isAway(loop)) {
                return name;
            }
        }
    }

    /** A generated queue is deleted even if this fails, once its shard is back. */
    Future<Void> delete(int shard, long queueId) {
        return shards.get(shard).unlessAway(loop, shards.get(shard).ask(loop, new ResidentCommand.Delete(queueId)));
    }

    Future<Result> change(int shard, Command<Result> command) {
        return shards.get(shard)
                .ask(loop, command)
                .compose(
                        result -> result == Result.ASK_AGAIN ? change(shard, command) : Future.succeededFuture(result));
    }

    /** See {@link ResidentCommand.Redefine}. */
    Future<Boolean> redefine(QueueDefinition queue, @Nullable Owner owner, @Nullable QueueSpec spec, Settings changes) {
        return change(queue.shard(), new ResidentCommand.Redefine(queue.id(), owner, spec, changes))
                .map(false);
    }

    /**
     * The names of the first queues after one that hold a part, which is in lower case, and pass a test. A shard that is away
     * is left out.
     */
    Future<List<String>> search(String after, String part, int limit, Predicate<QueueDefinition> wanted) {
        return fromEach(shard -> {
                    List<String> names = new ArrayList<>();
                    String[] last = {after};
                    return Calls.repeat(() -> shards.get(shard)
                                    .ask(loop, new ResidentCommand.Search(catalog.id(), last[0], part, limit))
                                    .map(page -> {
                                        page.queues().stream()
                                                .filter(queue -> wanted.test(resolve(queue, shard)))
                                                .forEach(queue ->
                                                        names.add(queue.spec().name()));
                                        last[0] = Objects.requireNonNullElse(page.last(), "");
                                        return page.last() != null && names.size() < limit;
                                    }))
                            .map(names);
                })
                .map(parts -> parts.stream().flatMap(List::stream).toList());
    }

    /** See {@link ResidentCommand.Sample}. */
    public Future<List<QueueDefinition>> sample(Message message, int limit) {
        return fromEach(shard -> shards.get(shard)
                        .ask(loop, new ResidentCommand.Sample(catalog.id(), message, limit))
                        .map(queues -> queues.stream()
                                .map(queue -> resolve(queue, shard))
                                .toList()))
                .map(parts -> parts.stream().flatMap(List::stream).toList());
    }

    /** See {@link Definitions.Census}. */
    public Future<Map<Owner, Long>> count(Owner of) {
        // An open login's principal does not begin with its name.
        String user = of.user().startsWith(Principal.name(of.user())) ? Principal.name(of.user()) : of.user();
        return fromEach(shard -> shards.get(shard).ask(loop, new ResidentCommand.Count(catalog.id(), user)))
                .map(parts -> {
                    Map<Owner, Long> counts = new HashMap<>();
                    parts.forEach(part -> part.forEach((owner, count) -> counts.merge(owner, count, Long::sum)));
                    return counts;
                });
    }

    public Future<Long> count() {
        return count(new Owner(Permissions.SYSTEM, "", "", 0))
                .map(counts -> counts.values().stream().reduce(0L, Long::sum));
    }

    public Future<ResidentFigures> figures() {
        return fromEach(shard -> shards.get(shard).ask(loop, new ResidentCommand.Figures(catalog.id())))
                .map(parts -> parts.stream().reduce(ResidentFigures.ofIdle(0, 0, 0), ResidentFigures::plus));
    }

    /** The answers of the shards that can be reached. */
    private <T> Future<List<T>> fromEach(Function<Integer, Future<T>> question) {
        List<Future<T>> asked = shards.indexes().stream().map(question).toList();
        return Futures.settled(asked)
                .map(ended -> asked.stream()
                        .filter(Future::succeeded)
                        .map(Future::result)
                        .toList());
    }
}
