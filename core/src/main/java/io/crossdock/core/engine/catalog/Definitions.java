package io.crossdock.core.engine.catalog;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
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

    private static final String BROKER_KEY = "accounts";

    private final Loop loop;
    private final Catalog catalog;
    private final DefinitionLog log;
    private final Placement placement;
    private final Quotas quotas;
    private final DefinitionWeights weights;
    /** The owner of each queue and log that is being stored under a limit. */
    private final List<Owner> creating = new ArrayList<>();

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
            DefinitionWeights weights,
            Map<String, Future<?>> changing) {
        this.changing = changing;
        this.weights = weights;
        this.quotas = quotas;
        this.loop = loop;
        this.catalog = catalog;
        this.log = log;
        this.placement = placement;
    }

    public Catalog catalog() {
        return catalog;
    }

    /** Returns whether the queue is new. */
    public Future<Boolean> defineQueue(Loop from, Owner owner, QueueSpec spec, boolean replace) {
        Address address = new Address.Queue(spec.name());
        return change(from, address, () -> {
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
                        DefinitionChange.NEW_ID, placement.of(spec.name()), owner, spec);
                return create(owner, address, defined);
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
        var change = new DefinitionChange.QueueSetAside(queue.name(), kept);
        return changeQueue(from, queue, old -> commit(address(old), change, true))
                .map(kept.name());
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
        return change(from, address, () -> {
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
            return old == null ? create(owner, address, defined) : commit(address, defined, false);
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

    private Future<Boolean> create(Owner owner, Address address, DefinitionChange change) {
        long limit = catalog.settings().get(NamespaceSettings.MAX_DESTINATIONS);
        // A dead letter has nowhere else to go.
        boolean exempt = address.equals(new Address.Queue(QueueSettings.DEAD_LETTER_QUEUE.defaultValue()));
        if (limit > 0 && !exempt && catalog.queues().size() + catalog.logs().size() + creating.size() >= limit) {
            throw NamespaceSettings.reached(Reason.FULL, catalog.name(), NamespaceSettings.MAX_DESTINATIONS, limit);
        }
        if (!quotas.checkDestinations(owner, this::owned) && limit == 0) {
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
                        .recover(failure ->
                                overtaken.equals(failure) ? inTurn(key, decide) : Future.failedFuture(failure));
    }

    private Future<Boolean> commit(Object key, DefinitionChange change, boolean answer) {
        String scoped = scoped(key);
        Future<Boolean> committed = weights.admit(change, () -> log.commit(scoped, catalog.stored(change)))
                .andThen(done -> changing.remove(scoped));
        if (!committed.isComplete()) {
            changing.put(scoped, committed);
        }
        return committed.compose(stored -> stored ? Future.succeededFuture(answer) : Future.failedFuture(overtaken));
    }

    private String scoped(Object key) {
        return key.equals(BROKER_KEY) ? BROKER_KEY : catalog.id() + "/" + key;
    }
}
