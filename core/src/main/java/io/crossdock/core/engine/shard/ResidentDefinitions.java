package io.crossdock.core.engine.shard;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.queue.QueueHost;
import io.crossdock.core.engine.resident.Resident;
import io.crossdock.core.engine.resident.ResidentChange;
import io.crossdock.core.engine.resident.ResidentQueue;
import io.crossdock.core.engine.resident.Residents;
import io.crossdock.core.engine.shard.ResidentCommand.Result;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides changes to the definitions of a shard's resident queues, on the node that leads it. Requests for one name wait for
 * each other, so each is decided against committed state. Owned by the shard's loop.
 */
final class ResidentDefinitions {
    private static final int MAX_SCANNED = 32_768;

    private final ShardLeader shard;
    private final ShardHost host;
    private final MemoryBudget memory;
    private final Residents residents;
    private final Set<List<Object>> changing = new HashSet<>();
    /** On a single node, the generated queues that its last run has left. */
    private final Set<Long> inherited = new TreeSet<>();

    private long highestId;

    ResidentDefinitions(ShardLeader shard, ShardHost host, MemoryBudget memory) {
        this.shard = shard;
        this.host = host;
        this.memory = memory;
        residents = shard.state.residents;
        inherited.addAll(residents.generatedBy(any -> !shard.accumulator.isReplicated()));
    }

    private QueueHost.Neighbours namespace(long id) {
        QueueHost.Neighbours namespace = host.namespace(id);
        if (namespace == null) {
            throw Refusal.gone("the namespace has been deleted");
        }
        return namespace;
    }

    private <T> Future<T> inTurn(long namespace, String name, Function<Residents.@Nullable Row, Future<T>> decide) {
        if (!host.layout().owns(host.index, host.layout().slotOf(namespace, name))) {
            return Future.failedFuture(Refusal.unavailable("the queue has moved to another shard; try again"));
        }
        Residents.Row row = residents.find(namespace, name);
        if (changing.contains(List.of(namespace, name))
                || (row != null && !shard.queues.residents.serves(row.resident.id))) {
            return shard.accumulator.synced().compose(done -> inTurn(namespace, name, decide));
        }
        return Calls.attempt(() -> decide.apply(row));
    }

    private <T> Future<T> inTurn(long queueId, Function<Residents.Row, Future<T>> decide) {
        Resident resident = residents.resident(queueId);
        Refusal deleted = Refusal.notFound("the queue was deleted");
        return resident == null
                ? Future.failedFuture(deleted)
                : inTurn(
                        resident.namespace(),
                        resident.name,
                        row -> row != null && row.resident.id == queueId
                                ? decide.apply(row)
                                : Future.failedFuture(deleted));
    }

    /** A temporary queue is never synced. */
    private Future<Void> whenStored(long queueId) {
        return ResidentIds.isGenerated(queueId) ? shard.accumulator.applied() : shard.accumulator.synced();
    }

    private Future<Void> store(long namespace, String name, long queueId, ResidentChange change) {
        List<Object> key = List.of(namespace, name);
        changing.add(key);
        shard.accumulator.append(change);
        Future<Void> stored = whenStored(queueId).andThen(done -> changing.remove(key));
        shard.accumulator.allowCut();
        return stored;
    }

    private void checkMemory(long namespace, String what, long sizeBytes) {
        Refusal full = sizeBytes > 0 ? memory.definitionsOf(namespace).checkNew(what, sizeBytes) : null;
        if (full != null) {
            throw full;
        }
    }

    Future<Optional<ResidentQueue>> find(long namespace, String name, boolean withSubscriptions) {
        return inTurn(
                namespace,
                name,
                row -> Future.succeededFuture(Optional.ofNullable(row)
                        .map(found -> withSubscriptions ? found.whole() : found.with(List.of()))));
    }

    Future<Result> create(long namespace, int slot, Owner owner, QueueSpec spec) {
        return inTurn(namespace, spec.name(), row -> {
            if (row != null) {
                return Future.succeededFuture(Result.EXISTED);
            }
            if (spec.kind() == QueueSpec.Kind.TEMPORARY) {
                return generate(namespace, slot, owner, spec);
            }
            return define(admit(namespace, slot, owner, spec), Result.ADDED);
        });
    }

    private ResidentQueue admit(long namespace, int slot, Owner owner, QueueSpec spec) {
        checkMemory(namespace, "session or durable subscription", Residents.heapBytes(spec));
        highestId = ResidentIds.after(Math.max(highestId, residents.highestId()), host.index, slot);
        return new ResidentQueue(namespace, highestId, owner, spec);
    }

    /** It never waits its turn, since it must fail at once or be in this batch. */
    Future<Long> begin(long namespace, int slot, Owner owner, QueueSpec spec, List<StateChange> state) {
        if (host.namespace(namespace) == null
                || !host.layout().owns(host.index, slot)
                || changing.contains(List.of(namespace, spec.name()))
                || residents.find(namespace, spec.name()) != null
                || state.stream().anyMatch(change -> shard.state.stored.has(change.group()))) {
            return Future.failedFuture(Refusal.conflict("the session may exist"));
        }
        ResidentQueue queue = admit(namespace, slot, owner, spec);
        state.forEach(shard.stored::change);
        return store(namespace, spec.name(), queue.id(), new ResidentChange.Defined(queue))
                .map(queue.id());
    }

    private Future<Result> generate(long namespace, int slot, Owner owner, QueueSpec spec) {
        long id = ResidentIds.ofGenerated(namespace, spec.name(), slot);
        if (residents.resident(id) != null) {
            throw Refusal.busy("the name that was generated for the queue is taken; try again");
        }
        checkMemory(namespace, "temporary queue", Residents.heapBytes(spec));
        return define(new ResidentQueue(namespace, id, owner, spec), Result.ADDED);
    }

    /**
     * Deletes the generated queues whose owners have gone with their node. One that is moving here is left for a later call.
     */
    void deleteOrphans() {
        inherited.removeIf(id -> residents.resident(id) == null);
        Stream.concat(inherited.stream(), residents.generatedBy(shard.deduplication::hasRetired).stream())
                .filter(shard.queues.residents::serves)
                .toList()
                .forEach(shard.queues::drop);
    }

    Future<Result> redefine(long queueId, Function<ResidentQueue, ResidentQueue> change) {
        return inTurn(queueId, row -> {
            ResidentQueue old = row.whole();
            ResidentQueue next = change.apply(old);
            checkMemory(
                    old.namespace(),
                    "subscription",
                    Residents.heapBytes(next.spec()) - Residents.heapBytes(old.spec()));
            return define(next, Result.EXISTED);
        });
    }

    private Future<Result> define(ResidentQueue queue, Result result) {
        Future<Void> covered = shard.queues.residents.cover(
                namespace(queue.namespace()), queue.spec().subscriptions());
        return covered != null
                ? covered.map(Result.ASK_AGAIN)
                : store(queue.namespace(), queue.spec().name(), queue.id(), new ResidentChange.Defined(queue))
                        .andThen(done -> shard.queues.residents.redefined(queue.id()))
                        .map(result);
    }

    Future<Result> subscribe(long queueId, Subscription subscription, long limit) {
        return inTurn(queueId, row -> {
            long namespace = row.resident.namespace();
            Subscription old = row.subscription(subscription.id());
            if (subscription.equals(old)) {
                return Future.succeededFuture(Result.EXISTED);
            } else if (limit > 0 && row.countSubscriptions() + (old == null ? 1 : 0) > limit) {
                return Future.succeededFuture(Result.OVER_LIMIT);
            }
            checkMemory(
                    namespace,
                    "subscription",
                    Residents.heapBytes(subscription) - (old == null ? 0 : Residents.heapBytes(old)));
            Future<Void> covered = shard.queues.residents.cover(namespace(namespace), List.of(subscription));
            return covered != null
                    ? covered.map(Result.ASK_AGAIN)
                    : resubscribe(row, subscription.id(), subscription)
                            .map(old == null ? Result.ADDED : Result.EXISTED);
        });
    }

    Future<Boolean> unsubscribe(long queueId, String subscriptionId) {
        return inTurn(
                queueId,
                row -> row.subscription(subscriptionId) == null
                        ? Future.succeededFuture(false)
                        : resubscribe(row, subscriptionId, null).map(true));
    }

    private Future<Void> resubscribe(Residents.Row row, String id, @Nullable Subscription next) {
        Resident queue = row.resident;
        return store(queue.namespace(), queue.name, queue.id, new ResidentChange.Subscribed(queue.id, id, next))
                .andThen(done -> shard.queues.residents.resubscribed(queue.id));
    }

    Future<Void> delete(long queueId) {
        Future<Void> deleted = inTurn(queueId, row -> {
            shard.queues.drop(queueId);
            return whenStored(queueId);
        });
        // An earlier leader may have deleted it.
        return Futures.unless(Reason.NOT_FOUND, deleted, Futures::done);
    }

    ResidentCommand.Page list(long namespace, String after, String part, int limit) {
        List<ResidentQueue> found = new ArrayList<>();
        Iterator<Residents.Row> rows = residents.after(namespace, after).iterator();
        String last = after;
        for (int scanned = 0; scanned < MAX_SCANNED && found.size() < limit && rows.hasNext(); scanned++) {
            Residents.Row row = rows.next();
            last = row.resident.name;
            if (last.toLowerCase(Locale.ROOT).contains(part) && shard.queues.residents.serves(row.resident.id)) {
                found.add(row.with(List.of()));
            }
        }
        return new ResidentCommand.Page(found, rows.hasNext() ? last : null);
    }

    List<ResidentQueue> sample(long namespace, Message message, int limit) {
        Set<Long> ids = new LinkedHashSet<>();
        residents.match(namespace, (Topic) message.address(), message, null, resident -> {
            if (ids.size() < limit) {
                ids.add(resident.id);
            }
        });
        residents.after(namespace, "").limit(limit).forEach(row -> ids.add(row.resident.id));
        return ids.stream()
                .filter(shard.queues.residents::serves)
                .map(id -> requireNonNull(residents.find(id)).whole())
                .toList();
    }
}
