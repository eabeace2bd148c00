package io.crossdock.core.definitions;

import io.crossdock.api.Address;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.SpaceBinding;
import io.crossdock.api.SpaceSpec;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.core.disk.FreeSpace;
import io.crossdock.core.journal.Journal;
import io.crossdock.core.journal.Ledger;
import io.crossdock.core.journal.Workers;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.loop.TurnLoop;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Decides changes to the catalog, on its own loop; callers say from which loop they ask. Changes to one name wait for
 * each other, so each is decided against committed state. Changes to different names share a sync.
 */
public final class Definitions {
    private final TurnLoop loop;
    private final Catalog catalog = new Catalog();
    private final Placement placement;
    private final Ledger<DefinitionChange> ledger;
    private final Set<Address> changing = new HashSet<>();
    private long lastId;

    public Definitions(TurnLoop loop, Journal journal, Workers workers, FreeSpace space, Placement placement) {
        this.loop = loop;
        this.placement = placement;
        this.ledger = new Ledger<>("the definitions", loop, journal, catalog.stateMachine(), workers, space);
    }

    public void recover() throws IOException {
        ledger.recover();
        lastId = catalog.lastId();
    }

    public Future<Void> start(Loop from, Catalog.Observer observer) {
        return Calls.ask(from, loop, () -> {
            catalog.observe(observer);
            ledger.start();
            return Future.succeededFuture();
        });
    }

    public Catalog catalog() {
        return catalog;
    }

    public boolean isWorking() {
        return ledger.failure() == null;
    }

    public Future<Void> close(Loop from) {
        return Calls.ask(from, loop, ledger::close);
    }

    /** Returns whether the queue is new. */
    public Future<Boolean> defineQueue(Loop from, Owner owner, QueueSpec spec, boolean replace) {
        Address address = new Address.Queue(spec.name());
        return change(from, address, () -> {
            QueueDefinition old = catalog.queue(spec.name());
            if (old != null
                    && old.spec().kind() != spec.kind()
                    && (replace || spec.kind() != QueueSpec.Kind.ORDINARY)) {
                throw new Refusal(Reason.CONFLICT, "the queue " + Text.quote(spec.name()) + " is of another kind");
            }
            if (old == null) {
                return commit(
                        address,
                        new DefinitionChange.QueueDefined(++lastId, placement.of(spec.name()), owner, spec),
                        true);
            }
            QueueSpec next =
                    spec.attribute().isEmpty() ? spec.withAttribute(old.spec().attribute()) : spec;
            return !replace || old.spec().equals(next)
                    ? Future.succeededFuture(false)
                    : commit(address, new DefinitionChange.QueueDefined(old.id(), old.shard(), owner, next), false);
        });
    }

    public Future<Boolean> configureQueue(Loop from, QueueDefinition queue, Settings changes) {
        return changeQueue(from, queue, old -> {
            QueueSpec spec = old.spec().withSettings(changes.over(old.spec().settings()));
            return commit(
                    address(old), new DefinitionChange.QueueDefined(old.id(), old.shard(), old.owner(), spec), true);
        });
    }

    public Future<Boolean> deleteQueue(Loop from, QueueDefinition queue) {
        return changeQueue(
                from, queue, old -> commit(address(old), new DefinitionChange.QueueDeleted(old.name()), true));
    }

    /** Returns whether the subscription's id is new. */
    public Future<Boolean> subscribe(Loop from, QueueDefinition queue, Subscription subscription) {
        return changeQueue(
                from,
                queue,
                old -> old.spec().subscriptions().contains(subscription)
                        ? Future.succeededFuture(false)
                        : commit(
                                address(old),
                                new DefinitionChange.Subscribed(old.name(), subscription),
                                !subscribes(old, subscription.id())));
    }

    public Future<Boolean> unsubscribe(Loop from, QueueDefinition queue, String subscriptionId) {
        return changeQueue(
                from,
                queue,
                old -> subscribes(old, subscriptionId)
                        ? commit(address(old), new DefinitionChange.Unsubscribed(old.name(), subscriptionId), true)
                        : Future.succeededFuture(false));
    }

    public Future<Void> defineDefaults(Loop from, String pattern, Settings settings) {
        return Calls.ask(from, loop, () -> {
            ledger.append(new DefinitionChange.DefaultsDefined(pattern, settings));
            return ledger.synced();
        });
    }

    /** Returns whether the log is new. */
    public Future<Boolean> defineLog(Loop from, Owner owner, LogSpec given, boolean replace) {
        Address address = new Address.Log(given.name());
        return change(from, address, () -> {
            LogDefinition old = catalog.log(given.name());
            if (old != null && (!replace || old.spec().equals(given))) {
                return Future.succeededFuture(false);
            }
            LogSpec spec = old == null || given.settings().has(LogSettings.PARTITIONS)
                    ? given
                    : given.with(LogSettings.PARTITIONS, old.partitions());
            List<Integer> shards = new ArrayList<>(old == null ? List.of() : old.shards());
            if (spec.partitions() < shards.size()) {
                throw new Refusal(
                        Reason.CONFLICT, address + " has " + shards.size() + " partitions, and cannot lose any");
            }
            for (int wanted = spec.partitions(); shards.size() < wanted; ) {
                shards.add(placement.ofPartition(spec.name(), shards.size()));
            }
            LogDefinition log = new LogDefinition(old == null ? ++lastId : old.id(), List.copyOf(shards), owner, spec);
            return commit(address, new DefinitionChange.LogDefined(log), old == null);
        });
    }

    public Future<Boolean> deleteLog(Loop from, String name) {
        Address address = new Address.Log(name);
        return change(
                from,
                address,
                () -> commit(
                        address,
                        new DefinitionChange.LogDeleted(catalog.requireLog(name).name()),
                        true));
    }

    /** Returns whether the space is new. */
    public Future<Boolean> defineSpace(Loop from, SpaceSpec spec, boolean replace) {
        Address address = Address.Space.named(spec.name());
        return change(from, address, () -> {
            SpaceSpec old = catalog.spaces().find(spec.name());
            return old != null && (!replace || old.equals(spec))
                    ? Future.succeededFuture(false)
                    : commit(address, new SpaceChange.Defined(spec), old == null);
        });
    }

    public Future<Boolean> deleteSpace(Loop from, String name, boolean ifUnused) {
        Address address = Address.Space.named(name);
        return change(from, address, () -> {
            if (ifUnused && !catalog.spaces().bindings(name).isEmpty()) {
                throw new Refusal(Reason.CONFLICT, Text.quote(name) + " is in use: it has bindings");
            }
            return catalog.exists(address)
                    ? commit(address, new SpaceChange.Deleted(name), true)
                    : Future.succeededFuture(false);
        });
    }

    /** Adds or removes a binding, and returns whether that changed anything. */
    public Future<Boolean> bind(Loop from, SpaceBinding binding, boolean present) {
        Address source = Address.Space.named(binding.source());
        return change(from, source, () -> {
            for (Address end : List.of(source, binding.destination())) {
                if (present && !catalog.exists(end)) {
                    throw new Refusal(Reason.NOT_FOUND, Text.quote(end.toString()) + " does not exist");
                }
            }
            return catalog.spaces().has(binding) == present
                    ? Future.succeededFuture(false)
                    : commit(source, new SpaceChange.Bound(present, binding), true);
        });
    }

    public Future<List<SpaceBinding>> bindings(Loop from, String space) {
        return Calls.ask(
                from,
                loop,
                () -> Future.succeededFuture(List.copyOf(catalog.spaces().bindings(space))));
    }

    private static boolean subscribes(QueueDefinition queue, String subscriptionId) {
        return queue.spec().subscriptions().stream()
                .anyMatch(known -> known.id().equals(subscriptionId));
    }

    private static Address address(QueueDefinition queue) {
        return new Address.Queue(queue.name());
    }

    /** A queue that was deleted and made again meanwhile is another queue. */
    private Future<Boolean> changeQueue(
            Loop from, QueueDefinition queue, Function<QueueDefinition, Future<Boolean>> decide) {
        return change(from, address(queue), () -> {
            QueueDefinition current = catalog.requireQueue(queue.name());
            if (current.id() != queue.id()) {
                throw new Refusal(Reason.NOT_FOUND, "the queue " + Text.quote(queue.name()) + " was deleted");
            }
            return decide.apply(current);
        });
    }

    private Future<Boolean> change(Loop from, Address address, Supplier<Future<Boolean>> decide) {
        return Calls.ask(from, loop, () -> inTurn(address, decide));
    }

    private Future<Boolean> inTurn(Address address, Supplier<Future<Boolean>> decide) {
        return changing.contains(address) ? ledger.applied().compose(done -> inTurn(address, decide)) : decide.get();
    }

    private Future<Boolean> commit(Address address, DefinitionChange change, boolean answer) {
        changing.add(address);
        ledger.append(change);
        Future<Boolean> committed =
                ledger.synced().andThen(done -> changing.remove(address)).map(answer);
        ledger.allowCut();
        return committed;
    }
}
