package io.crossdock.core.engine.catalog;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Futures;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides changes to a namespace's catalog, on its own loop; callers say from which loop they ask. Changes to one name wait for
 * each other, so each is decided against committed state. Changes to different names share a sync.
 */
public final class Definitions {
    /** The limits on how many queues and logs may be owned. */
    public interface Quotas {
        /**
         * Throws a refusal if the owner may have no more. Returns whether any limit applies to the owner.
         *
         * @param owned counts the queues and logs whose owners pass a test
         */
        boolean checkDestinations(Owner owner, ToLongFunction<Predicate<Owner>> owned);
    }

    /** Counts the resident queues, which are not in the catalog. */
    public interface Census {
        /** By owner, though only the owners with this one's user are sure to be told apart. */
        Future<Map<Owner, Long>> count(Loop from, Owner of);
    }

    private static final String BROKER_KEY = "accounts";
    private static final String LAYOUT_KEY = "layout";

    private final Loop loop;
    private final Catalog catalog;
    private final DefinitionLog log;
    private final Placement placement;
    private final Quotas quotas;
    private final Census census;
    private Future<?> lastLimited = Futures.done();
    private final DefinitionWeights weights;
    /** The owner of each queue and log that is being stored under a limit. */
    private final List<Owner> creating;

    /** What must hold until the first change is stored. It throws a refusal if it does not. */
    private volatile Runnable condition = () -> {};

    /** The one that all sessions share, which this is unless it has a condition. */
    private final Definitions shared;

    /** All namespaces share it. */
    private final Map<String, Future<?>> changing;

    /** The failure that makes a change be decided again, because another node's change came first. */
    private final Refusal overtaken = Refusal.busy("another node changed it first");

    public Definitions(
            Loop loop,
            Catalog catalog,
            DefinitionLog log,
            Placement placement,
            Quotas quotas,
            Census census,
            DefinitionWeights weights,
            Map<String, Future<?>> changing) {
        this.changing = changing;
        this.weights = weights;
        this.quotas = quotas;
        this.census = census;
        this.loop = loop;
        this.catalog = catalog;
        this.log = log;
        this.placement = placement;
        creating = new ArrayList<>();
        shared = this;
    }

    private Definitions(Definitions shared, Runnable condition) {
        this.shared = shared;
        this.condition = condition;
        changing = shared.changing;
        weights = shared.weights;
        quotas = shared.quotas;
        census = shared.census;
        loop = shared.loop;
        catalog = shared.catalog;
        log = shared.log;
        placement = shared.placement;
        creating = shared.creating;
    }

    /**
     * A view whose first change is made only if the check throws nothing. The check runs in that change's turn, and again if
     * another node's change comes first, so nothing can come between the two.
     */
    public Definitions onlyIf(Runnable check) {
        return new Definitions(shared, check);
    }

    /** Throws if the next change would be refused for its condition, for a caller with work to do before it. */
    public void checkCondition() {
        condition.run();
    }

    public Catalog catalog() {
        return catalog;
    }

    /** Returns whether the queue is new. */
    public Future<Boolean> defineQueue(Loop from, Owner owner, QueueSpec spec, boolean replace) {
        Address address = new Address.Queue(spec.name());
        return counted(from, owner, address, residents -> {
            checkNotBorrowed(address);
            QueueDefinition old = catalog.queue(spec.name());
            if (old != null
                    && old.spec().kind() != spec.kind()
                    && (replace || spec.kind() != QueueSpec.Kind.ORDINARY)) {
                throw Refusal.conflict("the queue " + Text.quote(spec.name()) + " is of another kind");
            }
            if (old != null
                    && spec.kind() == QueueSpec.Kind.TEMPORARY
                    && old.owner().incarnation() != owner.incarnation()) {
                throw ownedElsewhere(spec.name());
            }
            if (old == null) {
                catalog.checkNoStream(spec.name());
                var defined = new DefinitionChange.QueueDefined(
                        DefinitionChange.NEW_ID, placement.ofQueue(spec), owner, spec);
                return create(owner, address, residents, defined);
            }
            QueueSpec next =
                    spec.attribute().isEmpty() ? spec.withAttribute(old.spec().attribute()) : spec;
            return !replace || (old.spec().equals(next) && old.owner().user().equals(owner.user()))
                    ? Future.succeededFuture(false)
                    : redefine(old, owner, next, false);
        });
    }

    public static Refusal ownedElsewhere(String temporaryQueue) {
        return Refusal.conflict("the temporary queue " + Text.quote(temporaryQueue) + " belongs to another connection");
    }

    public Future<Boolean> configureQueue(Loop from, QueueDefinition queue, Settings changes) {
        return changeQueue(from, queue, old -> {
            QueueSpec spec = old.spec().withSettings(changes.over(old.spec().settings()));
            return redefine(old, old.owner(), spec, true);
        });
    }

    public Future<Boolean> deleteQueue(Loop from, QueueDefinition queue) {
        return changeQueue(
                from, queue, old -> commit(address(old), new DefinitionChange.QueueDeleted(old.name()), true));
    }

    /** Makes an ordinary queue of a subscription's, and returns its new name. */
    public Future<String> setAside(Loop from, QueueDefinition queue, long maxBytes) {
        String label = queue.name().substring(1).replaceAll("[^\\w-]", ".");
        String name = QueueSpec.ABANDONED_PREFIX + label.substring(0, Math.min(label.length(), 200)) + "." + queue.id();
        // Stated here, these keep defaults by pattern from dropping its messages.
        QueueSpec kept = QueueSpec.named(name)
                .with(QueueSettings.MAX_BYTES, maxBytes)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.REFUSE)
                .with(QueueSettings.EXPIRES_AFTER, Duration.ZERO);
        if (queue.isResident()) {
            return adopt(from, queue, kept);
        }
        var change = new DefinitionChange.QueueSetAside(queue.name(), kept);
        return changeQueue(from, queue, old -> commit(address(old), change, true))
                .map(kept.name());
    }

    /** Defines a queue with a resident one's id, at which its shard gives up its own definition. */
    private Future<String> adopt(Loop from, QueueDefinition resident, QueueSpec kept) {
        Address address = new Address.Queue(kept.name());
        return change(from, address, () -> {
                    QueueDefinition taken = catalog.queue(kept.name());
                    if (taken != null && taken.id() != resident.id()) {
                        throw Refusal.conflict("the name " + Text.quote(kept.name()) + " is taken");
                    }
                    var change =
                            new DefinitionChange.QueueDefined(resident.id(), resident.shard(), resident.owner(), kept);
                    return taken != null ? Future.succeededFuture(false) : commit(address, change, true, false);
                })
                .compose(stored -> catalog.queue(kept.name()) != null
                        ? Future.succeededFuture(kept.name())
                        : Future.failedFuture(Refusal.busy("the queue is moving to another shard")));
    }

    /** The function may run more than once, and gives null for no change. Returns whether it made one. */
    public Future<Boolean> changeLayout(Loop from, Function<Layout, @Nullable Layout> decide) {
        return change(from, LAYOUT_KEY, () -> {
            Layout next = decide.apply(catalog.broker().layout());
            return next == null ? Future.succeededFuture(false) : commit(LAYOUT_KEY, next, true);
        });
    }

    /** Returns whether they are stored, which they are only if they follow the version that is stored now. */
    public Future<Boolean> defineInterests(Loop from, ShardInterests next) {
        String key = "interests:" + next.shard();
        return change(
                from,
                key,
                () -> catalog.interests(next.shard()).version() + 1 != next.version()
                        ? Future.succeededFuture(false)
                        : commit(key, next, true)
                                .map(stored -> catalog.interests(next.shard()).equals(next)));
    }

    /** Returns whether the subscription's id is new. */
    public Future<Boolean> subscribe(Loop from, QueueDefinition queue, Subscription subscription) {
        return changeQueue(from, queue, old -> {
            var change = new DefinitionChange.Subscribed(old.name(), subscription);
            return old.spec().subscriptions().contains(subscription)
                    ? Future.succeededFuture(false)
                    : commit(address(old), change, !subscribes(old, subscription.id()));
        });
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
        String key = "defaults:" + pattern;
        return change(from, key, () -> commit(key, new DefinitionChange.DefaultsDefined(pattern, settings), true))
                .mapEmpty();
    }

    /** Returns whether the resource is new. Null settings delete it. */
    public Future<Boolean> defineResource(
            Loop from, String kind, String name, @Nullable Settings settings, boolean replace) {
        String key = kind + ":" + name;
        return change(from, key, () -> {
            Settings old = catalog.resources().find(kind, name);
            return Objects.equals(old, settings) || (old != null && !replace)
                    ? Future.succeededFuture(old == null)
                    : commit(key, new ResourceCatalog.Changed(kind, name, settings), old == null);
        });
    }

    /** Returns whether the log is new. */
    public Future<Boolean> defineLog(Loop from, Owner owner, LogSpec asked, boolean replace) {
        Address address = new Address.Log(asked.name());
        return counted(from, owner, address, residents -> {
            checkNotBorrowed(address);
            LogDefinition old = catalog.log(asked.name());
            LogSpec given = old == null ? catalog.logDefaults().ofNew(asked) : asked;
            if (old != null
                    && (!replace
                            || (old.stated().equals(given) && old.owner().user().equals(owner.user())))) {
                return Future.succeededFuture(false);
            }
            LogSpec spec = old == null || given.settings().has(LogSettings.PARTITIONS)
                    ? given
                    : given.with(LogSettings.PARTITIONS, old.partitions());
            if (spec.isStream() && (old == null || !old.isStream()) && catalog.queue(spec.name()) != null) {
                throw Refusal.conflict("the queue " + Text.quote(spec.name()) + " would hide a stream of its name");
            }
            List<Integer> shards = new ArrayList<>(old == null ? List.of() : old.shards());
            if (spec.partitions() < shards.size()) {
                throw Refusal.conflict(address + " has " + shards.size() + " partitions, and cannot lose any");
            }
            for (int wanted = spec.partitions(); shards.size() < wanted; ) {
                shards.add(placement.ofPartition(spec.name(), shards.size()));
            }
            long id = old == null ? DefinitionChange.NEW_ID : old.id();
            DefinitionChange defined =
                    new DefinitionChange.LogDefined(new LogDefinition(id, List.copyOf(shards), owner, spec));
            return old == null ? create(owner, address, residents, defined) : commit(address, defined, false);
        });
    }

    public Future<Boolean> deleteLog(Loop from, String name) {
        Address address = new Address.Log(name);
        return change(from, address, () -> {
            checkNotBorrowed(address);
            LogDefinition log = catalog.requireLog(name);
            return commit(address, new DefinitionChange.LogDeleted(log.name()), true);
        });
    }

    /** Returns whether the exchange is new. */
    public Future<Boolean> defineExchange(Loop from, ExchangeSpec spec, boolean replace) {
        Address address = Address.Exchange.named(spec.name());
        return change(from, address, () -> {
            ExchangeSpec old = catalog.exchanges().find(spec.name());
            return old != null && (!replace || old.equals(spec))
                    ? Future.succeededFuture(false)
                    : commit(address, new ExchangeChange.Defined(spec), old == null);
        });
    }

    public Future<Boolean> deleteExchange(Loop from, String name, boolean ifUnused) {
        Address address = Address.Exchange.named(name);
        return change(from, address, () -> {
            if (ifUnused && !catalog.exchanges().bindings(name).isEmpty()) {
                throw Refusal.conflict(Text.quote(name) + " is in use: it has bindings");
            }
            return catalog.exists(address)
                    ? commit(address, new ExchangeChange.Deleted(name), true)
                    : Future.succeededFuture(false);
        });
    }

    /** Adds or removes a binding, and returns whether that changed anything. */
    public Future<Boolean> bind(Loop from, Owner owner, ExchangeBinding binding, boolean present) {
        Address source = Address.Exchange.named(binding.source());
        return change(from, source, () -> {
            for (Address end : List.of(source, binding.destination())) {
                if (present && !catalog.exists(end)) {
                    throw Refusal.notFound(Text.quote(end.toString()) + " does not exist");
                }
            }
            ExchangeBinding stored = catalog.exchanges().stored(binding);
            Owner former = stored == null ? null : catalog.exchanges().ownerOf(stored);
            boolean changes = (stored != null) != present;
            return changes || (former != null && !former.user().equals(owner.user()))
                    ? commit(source, new ExchangeChange.Bound(present, binding, owner), changes)
                    : Future.succeededFuture(false);
        });
    }

    public Future<List<ExchangeBinding>> bindings(Loop from, String exchange) {
        return Calls.get(from, loop, () -> List.copyOf(catalog.exchanges().bindings(exchange)));
    }

    /** Gives a queue another owner, with whose rights it acts from now on. */
    public Future<Boolean> handOver(Loop from, QueueDefinition queue, Owner owner) {
        return changeQueue(from, queue, old -> redefine(old, owner, old.spec(), true));
    }

    /**
     * All changes of users, roles, namespaces and shares take turns, since each is checked against the others. Returns
     * whether it made one.
     */
    public Future<Boolean> changeBroker(Loop from, Supplier<Optional<? extends DefinitionChange>> decide) {
        return change(
                from,
                BROKER_KEY,
                () -> decide.get()
                        .map(change -> commit(BROKER_KEY, change, true))
                        .orElseGet(() -> Future.succeededFuture(false)));
    }

    /** A name that a share has taken stays taken while its owner has no such destination, or a new one would hide that. */
    private void checkNotBorrowed(Address address) {
        Share loan = catalog.loan(address);
        if (loan != null) {
            String what = Text.quote(address.toString()) + " is lent by the share " + Text.quote(loan.spec.name());
            throw catalog.exists(address)
                    ? Refusal.forbidden(what + ", and changes only in its own namespace")
                    : Refusal.notFound(what + ", and does not exist in its own namespace");
        }
    }

    /** Whether a limit on queues and logs applies to the owner. */
    public boolean isLimited(Owner owner) {
        return catalog.settings().get(NamespaceSettings.MAX_DESTINATIONS) > 0
                || quotas.checkDestinations(owner, any -> 0);
    }

    /** As {@link #change}, for one that may create a queue or a log, and so must know of the resident queues if a limit applies. */
    private Future<Boolean> counted(
            Loop from, Owner owner, Address address, Function<Map<Owner, Long>, Future<Boolean>> decide) {
        return catalog.exists(address) || !isLimited(owner)
                ? change(from, address, () -> decide.apply(Map.of()))
                : census.count(from, owner).compose(residents -> change(from, address, () -> decide.apply(residents)));
    }

    /** Has a resident queue made, unless its owner or the namespace may have no more. Under a limit they take turns. */
    public <T> Future<T> admitResident(Loop from, Owner owner, Function<Loop, Future<T>> create) {
        if (!isLimited(owner)) {
            return create.apply(from);
        }
        return Calls.ask(from, loop, () -> {
            Future<T> made = shared.lastLimited
                    .transform(earlier -> census.count(loop, owner))
                    .compose(residents -> {
                        checkLimits(owner, residents, false);
                        creating.add(owner);
                        return Calls.attempt(() -> create.apply(loop)).andThen(done -> creating.remove(owner));
                    });
            shared.lastLimited = made;
            return made;
        });
    }

    /** Returns whether any limit applies. */
    private boolean checkLimits(Owner owner, Map<Owner, Long> residents, boolean exempt) {
        long limit = catalog.settings().get(NamespaceSettings.MAX_DESTINATIONS);
        ToLongFunction<Predicate<Owner>> owned = by -> owned(by)
                + residents.entrySet().stream()
                        .filter(each -> by.test(each.getKey()))
                        .mapToLong(Map.Entry::getValue)
                        .sum();
        if (limit > 0 && !exempt && owned.applyAsLong(any -> true) >= limit) {
            throw NamespaceSettings.reached(Reason.FULL, catalog.name(), NamespaceSettings.MAX_DESTINATIONS, limit);
        }
        return quotas.checkDestinations(owner, owned) || limit > 0;
    }

    private Future<Boolean> create(Owner owner, Address address, Map<Owner, Long> residents, DefinitionChange change) {
        // A dead letter has nowhere else to go.
        boolean exempt = address.equals(new Address.Queue(QueueSettings.DEAD_LETTER_QUEUE.defaultValue()));
        if (!checkLimits(owner, residents, exempt)) {
            return commit(address, change, true);
        }
        Future<Boolean> created = commit(address, change, true);
        creating.add(owner);
        return created.andThen(done -> creating.remove(owner));
    }

    private Future<Boolean> redefine(QueueDefinition old, Owner owner, QueueSpec spec, boolean answer) {
        return commit(address(old), new DefinitionChange.QueueDefined(old.id(), old.shard(), owner, spec), answer);
    }

    private long owned(Predicate<Owner> by) {
        return Stream.of(
                        catalog.queues().stream().map(QueueDefinition::owner),
                        catalog.logs().stream().map(LogDefinition::owner),
                        creating.stream())
                .mapToLong(owners -> owners.filter(by).count())
                .sum();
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
            checkNotBorrowed(address(queue));
            QueueDefinition current = catalog.requireQueue(queue.name());
            if (current.id() != queue.id()) {
                throw Refusal.notFound("the queue " + Text.quote(queue.name()) + " was deleted");
            }
            return decide.apply(current);
        });
    }

    /** The key is an address, or anything else whose text names what is changed. The decision may run more than once. */
    private Future<Boolean> change(Loop from, Object key, Supplier<Future<Boolean>> decide) {
        return Calls.ask(
                from,
                loop,
                () -> inTurn(key, decide).compose(answer -> log.settled().map(answer)));
    }

    private Future<Boolean> inTurn(Object key, Supplier<Future<Boolean>> decide) {
        if (catalog.isDeleted()) {
            return Future.failedFuture(Refusal.gone("the namespace has been deleted"));
        }
        Future<?> earlier = changing.get(scoped(key));
        return earlier != null
                ? earlier.transform(done -> inTurn(key, decide))
                : Calls.attempt(decide)
                        .map(answer -> {
                            // A request that changes nothing has not been checked yet.
                            checkCondition();
                            return answer;
                        })
                        .recover(failure ->
                                overtaken.equals(failure) ? inTurn(key, decide) : Future.failedFuture(failure));
    }

    private Future<Boolean> commit(Object key, DefinitionChange change, boolean answer) {
        return commit(key, change, answer, true);
    }

    private Future<Boolean> commit(Object key, DefinitionChange change, boolean answer, boolean needsMemory) {
        checkCondition();
        String scoped = scoped(key);
        Supplier<Future<Boolean>> store = () -> log.commit(scoped, catalog.stored(change));
        Future<Boolean> committed =
                (needsMemory ? weights.admit(change, store) : store.get()).andThen(done -> changing.remove(scoped));
        if (!committed.isComplete()) {
            changing.put(scoped, committed);
        }
        return committed.map(stored -> {
            if (!stored) {
                throw overtaken;
            }
            condition = () -> {};
            return answer;
        });
    }

    private String scoped(Object key) {
        return key.equals(BROKER_KEY) || key.equals(LAYOUT_KEY) ? key.toString() : catalog.id() + "/" + key;
    }
}
