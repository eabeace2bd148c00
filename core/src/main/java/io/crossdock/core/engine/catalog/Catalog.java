package io.crossdock.core.engine.catalog;

import io.crossdock.api.Address;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.RoleSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The committed definitions of one namespace. One loop changes them, and any thread reads them. A lookup by name also finds
 * what the namespace has borrowed, while {@link #queues} and {@link #logs} list only what it owns.
 */
public final class Catalog {
    public static final long DEFAULT_ID = 0;

    /** Is told of each change on the definitions loop. A new definition is announced before it can be looked up. */
    public interface Observer extends ExchangeCatalog.Observer {
        void queueChanged(@Nullable QueueDefinition before, @Nullable QueueDefinition after);

        void logChanged(@Nullable LogDefinition before, @Nullable LogDefinition after);

        /** A share from or to this namespace has begun or ended. A lookup shows that already. */
        void shareChanged(Share share, boolean present);

        /** As {@link #logChanged}, for a log that this namespace has borrowed. */
        void borrowedLogChanged(@Nullable LogDefinition before, @Nullable LogDefinition after);

        /** They change in one step, since a move takes queues from one shard to another. */
        void interestsChanged(Collection<ShardInterests> interests);

        /** The defaults by pattern have changed, which resident queues follow by themselves. */
        void defaultsChanged();

        /** Anyone's rights in this namespace may have changed. */
        void rolesChanged();

        /** Users, roles, shares or resources now take this much more of the heap. */
        void grew(long sizeBytes);
    }

    private final BrokerCatalog broker;
    private final long id;
    private final String name;
    private final Map<String, QueueDefinition> queues = new ConcurrentHashMap<>();
    private final Map<String, LogDefinition> logs = new ConcurrentHashMap<>();
    private final NameRules rules = new NameRules();
    private final Map<Integer, ShardInterests> interests = new ConcurrentSkipListMap<>();
    private final Set<Queues.Watcher> watchers = ConcurrentHashMap.newKeySet();
    private final ExchangeCatalog exchanges = new ExchangeCatalog(this::exists, rules::effective);
    private final ResourceCatalog resources = new ResourceCatalog();
    private final Roles roles = new Roles();
    private final Shares shares = new Shares();
    private volatile Settings settings = Settings.NONE;
    private volatile boolean deleted;
    private @Nullable Observer observer;
    private long weighedBytes;

    Catalog(BrokerCatalog broker, long id, String name) {
        this.broker = broker;
        this.id = id;
        this.name = name;
    }

    public BrokerCatalog broker() {
        return broker;
    }

    /** A namespace that is deleted and made again has another id, and so nothing of what the first one stored. */
    public long id() {
        return id;
    }

    public String name() {
        return name;
    }

    public boolean isDefault() {
        return id == DEFAULT_ID;
    }

    public boolean isDeleted() {
        return deleted;
    }

    /** Its quotas, and marks whose keys start with {@code $}. */
    public Settings settings() {
        return settings;
    }

    void setSettings(Settings value) {
        settings = value;
    }

    public @Nullable QueueDefinition queue(String queue) {
        QueueDefinition own = queues.get(queue);
        Share loan =
                own == null && shares.anyLoans() && !queue.isEmpty() ? shares.loan(new Address.Queue(queue)) : null;
        return loan == null
                ? own
                : loan.borrowed(loan.from.queues.get(loan.lent().name()));
    }

    /** False if there is no such queue. */
    public boolean hasScope(String queue, QueueSpec.Scope scope) {
        QueueDefinition found = queues.get(queue);
        return found != null && found.scope() == scope;
    }

    public @Nullable LogDefinition log(String log) {
        LogDefinition own = logs.get(log);
        Share loan =
                own == null && shares.anyLoans() && Address.Log.isLegal(log) ? shares.loan(new Address.Log(log)) : null;
        return loan == null ? own : loan.borrowed(loan.from.logs.get(loan.lent().name()));
    }

    /** The share by which an address leads into another namespace, or null. A destination of its own hides a loan. */
    public @Nullable Share loan(Address address) {
        Share loan = address instanceof Topic ? null : shares.loan(address);
        return loan == null || (address instanceof Address.Queue ? queues : logs).containsKey(address.name())
                ? null
                : loan;
    }

    /** The queues that it owns or has borrowed. */
    public Stream<QueueDefinition> visibleQueues() {
        return Stream.concat(queues.values().stream(), borrowed(Address.Queue.class, this::queue));
    }

    /** The logs that it owns or has borrowed. */
    public Stream<LogDefinition> visibleLogs() {
        return Stream.concat(logs.values().stream(), borrowed(Address.Log.class, this::log));
    }

    private <T> Stream<T> borrowed(Class<? extends Address> kind, Function<String, @Nullable T> lookUp) {
        return shares.loans().stream()
                .map(Share::alias)
                .filter(alias -> kind.isInstance(alias) && loan(alias) != null)
                .flatMap(alias -> Stream.ofNullable(lookUp.apply(alias.name())));
    }

    public Shares shares() {
        return shares;
    }

    /** Those that it defines itself. */
    public Roles roles() {
        return roles;
    }

    /** Its own role of this name, or else that of {@code default}, which every namespace can use. */
    public @Nullable RoleSpec role(String role) {
        RoleSpec own = roles.find(role);
        return own != null ? own : broker.defaultNamespace().roles.find(role);
    }

    public boolean anyRoleDenies() {
        return roles.anyDenies() || broker.defaultNamespace().roles.anyDenies();
    }

    public ResourceCatalog resources() {
        return resources;
    }

    public Accounts accounts() {
        return broker.accounts();
    }

    public ExchangeCatalog exchanges() {
        return exchanges;
    }

    public boolean exists(Address address) {
        if (address instanceof Address.Exchange) {
            return exchanges.find(address.name()) != null;
        }
        return address instanceof Topic
                || (address instanceof Address.Queue ? queue(address.name()) : log(address.name())) != null;
    }

    /** Refuses a queue that has a stream's name, since it would take what AMQP clients send to the stream. */
    public void checkNoStream(String queue) {
        LogDefinition log = log(queue);
        if (log != null && log.isStream()) {
            throw Refusal.conflict(Text.quote(queue) + " is a stream, and no queue; use it as the log of that name");
        }
    }

    public QueueDefinition requireQueue(String name) {
        return require(queue(name), "queue", name);
    }

    public LogDefinition requireLog(String name) {
        return require(log(name), "log", name);
    }

    private static <T> T require(@Nullable T definition, String kind, String name) {
        if (definition == null) {
            throw Refusal.notFound("there is no " + kind + " " + Text.quote(name));
        }
        return definition;
    }

    public Collection<QueueDefinition> queues() {
        return Collections.unmodifiableCollection(queues.values());
    }

    public Collection<LogDefinition> logs() {
        return Collections.unmodifiableCollection(logs.values());
    }

    public ShardInterests interests(int shard) {
        ShardInterests found = interests.get(shard);
        return found == null ? ShardInterests.none(shard) : found;
    }

    public Collection<ShardInterests> interests() {
        return Collections.unmodifiableCollection(interests.values());
    }

    /** Whether any defaults by pattern can reach the queues behind sessions and subscriptions. */
    public boolean hasReservedDefaults() {
        return rules.hasReservedDefaults();
    }

    public Map<String, Settings> defaults() {
        return rules.defaults();
    }

    public NameRules rules() {
        return rules;
    }

    /** The change as the definitions journal holds it. */
    DefinitionChange stored(DefinitionChange change) {
        return isDefault() || change.isBrokerWide() ? change : new NamespaceChange.Within(id, change);
    }

    /** Any thread may add a watcher. Watchers are called on the definitions loop, once a lookup shows the change. */
    public Set<Queues.Watcher> watchers() {
        return watchers;
    }

    /** Announces what exists, and then each change. It takes the place of any earlier observer. */
    public void observe(Observer next) {
        observer = next;
        queues.values().forEach(queue -> next.queueChanged(null, queue));
        logs.values().forEach(log -> next.logChanged(null, log));
        exchanges.observe(next);
        next.interestsChanged(interests());
        shares.outgoing().forEach(share -> next.shareChanged(share, true));
        shares.incoming().forEach(share -> next.shareChanged(share, true));
        weighedBytes = 0;
        reweigh();
    }

    void reweigh() {
        long sizeBytes = deleted
                ? 0
                : DefinitionWeights.ofNamespace(this)
                        + accounts().heapBytes(name)
                        + roles.heapBytes()
                        + resources.heapBytes();
        if (observer != null && sizeBytes != weighedBytes) {
            observer.grew(sizeBytes - weighedBytes);
            weighedBytes = sizeBytes;
        }
    }

    /** Gives the changes that would build it again. */
    void save(Consumer<DefinitionChange> out) {
        defaults().forEach((pattern, given) -> out.accept(new DefinitionChange.DefaultsDefined(pattern, given)));
        queues.values()
                .forEach(queue -> out.accept(
                        new DefinitionChange.QueueDefined(queue.id(), queue.shard(), queue.owner(), queue.spec())));
        // The defaults of logs come before the logs, so that none has a shorter retention even for a moment.
        resources.save(out);
        logs.values().forEach(log -> out.accept(new DefinitionChange.LogDefined(log)));
        interests.values().forEach(out);
        exchanges.save(out);
        roles.all().forEach(role -> out.accept(new AccountChange.RoleDefined(role)));
    }

    /** Deletes all that it holds, as if one by one. */
    void delete() {
        deleted = true;
        resources.clear();
        broker.resourceWatchers().forEach(Runnable::run);
        List.copyOf(exchanges.all()).forEach(exchange -> apply(new ExchangeChange.Deleted(exchange.name())));
        List.copyOf(logs.keySet()).forEach(log -> apply(new DefinitionChange.LogDeleted(log)));
        List.copyOf(queues.keySet()).forEach(queue -> apply(new DefinitionChange.QueueDeleted(queue)));
        reweigh();
    }

    void shareChanged(Share share, boolean present) {
        if (observer != null) {
            observer.shareChanged(share, present);
        }
        if (share.to == this && share.topics == null && share.alias() instanceof Address.Log alias) {
            LogDefinition lent = share.borrowed(share.from.logs.get(share.lent().name()));
            LogDefinition now = log(alias.name());
            if (present || lent == null || now == null || now.id() != lent.id()) {
                borrowedLogChanged(present ? null : lent, present ? lent : null);
            }
        }
        reweigh();
    }

    private void borrowedLogChanged(@Nullable LogDefinition before, @Nullable LogDefinition after) {
        if (observer != null) {
            observer.borrowedLogChanged(before, after);
        }
    }

    private void announce(String log, @Nullable LogDefinition before, @Nullable LogDefinition after) {
        if (observer != null) {
            observer.logChanged(before, after);
        }
        shares.outgoing().stream()
                .filter(share -> share.isLoanOf(new Address.Log(log)))
                .forEach(share -> share.to.borrowedLogChanged(share.borrowed(before), share.borrowed(after)));
    }

    void apply(DefinitionChange change) {
        if (change instanceof DefinitionChange.QueueDefined defined) {
            define(defined);
        } else if (change instanceof DefinitionChange.Subscribed subscribed) {
            resubscribe(subscribed.queue(), subscribed.subscription().id(), subscribed.subscription());
        } else if (change instanceof DefinitionChange.Unsubscribed unsubscribed) {
            resubscribe(unsubscribed.queue(), unsubscribed.subscriptionId(), null);
        } else if (change instanceof DefinitionChange.QueueDeleted gone) {
            QueueDefinition before = queues.remove(gone.name());
            exchanges.deleted(new Address.Queue(gone.name()));
            if (observer != null) {
                observer.queueChanged(before, null);
            }
            watchers.forEach(watcher -> watcher.changed(gone.name(), false));
        } else if (change instanceof DefinitionChange.QueueSetAside setAside) {
            setAside(setAside.name(), setAside.kept());
        } else if (change instanceof DefinitionChange.LogDefined defined) {
            LogDefinition log = defined.log();
            put(rules.effective(logDefaults()
                    .resolve(broker.takeId(log.id()), log.shards(), log.owner(), UnmarkedStreams.mark(log))));
        } else if (change instanceof DefinitionChange.LogDeleted gone) {
            LogDefinition before = logs.remove(gone.name());
            exchanges.deleted(new Address.Log(gone.name()));
            announce(gone.name(), before, null);
        } else if (change instanceof DefinitionChange.DefaultsDefined defined) {
            rules.putDefaults(defined.pattern(), defined.settings());
            resolveQueues(queue -> new NamePattern(defined.pattern()).matches(queue.name()));
        } else if (change instanceof ShardInterests next) {
            putInterests(next);
        } else if (change instanceof ResourceCatalog.Changed changed) {
            resources.apply(changed);
            if (changed.kind().equals(LogDefaults.KIND)) {
                resolveLogs();
            } else if (StoredPolicy.isKind(changed.kind())) {
                rules.readPolicies(resources);
                resolveQueues(queue -> queue.spec().kind() != QueueSpec.Kind.SUBSCRIPTION);
                resolveLogs();
                exchanges.announceAll();
            }
            broker.resourceWatchers().forEach(Runnable::run);
            reweigh();
        } else if (change instanceof AccountChange ofRoles) {
            changeRoles(ofRoles);
        } else if (change instanceof ExchangeChange ofExchanges) {
            exchanges.apply(ofExchanges);
        }
    }

    /** A change may have been decided before a move, so the shard that it names can be out of date. */
    private void define(DefinitionChange.QueueDefined defined) {
        QueueDefinition old = queues.get(defined.spec().name());
        int shard = old != null && old.id() == defined.id() ? old.shard() : defined.shard();
        Layout layout = broker.layout();
        if (old == null && ResidentIds.contains(defined.id()) && layout.version() > 0) {
            // A resident queue cannot be set aside while two shards hold it.
            Move move = layout.move();
            if (move != null && move.takes(defined.id(), true)) {
                return;
            }
            shard = layout.slots()[ResidentIds.slotOf(defined.id())];
        }
        put(resolve(broker.takeId(defined.id()), shard, defined.owner(), defined.spec()));
    }

    /** The new shard takes on all the interests of the old one. Their leaders later drop those that they do not need. */
    void flip(Move move) {
        if (move.queueId() != 0) {
            queues.values().stream()
                    .filter(queue -> queue.id() == move.queueId())
                    .findAny()
                    .ifPresent(queue -> put(resolve(queue.id(), move.to(), queue.owner(), queue.spec())));
            return;
        }
        ShardInterests source = interests(move.from());
        ShardInterests target = interests(move.to());
        Map<TopicFilter, ShardInterests.Wanted> both = new LinkedHashMap<>();
        Stream.concat(target.wanted().stream(), source.wanted().stream())
                .forEach(each ->
                        both.merge(each.filter(), each, (one, other) -> one.crowd() >= other.crowd() ? one : other));
        interests.put(
                move.to(),
                new ShardInterests(move.to(), target.version() + 1, List.copyOf(both.values()), target.full()));
        if (observer != null) {
            observer.interestsChanged(interests());
        }
    }

    private void putInterests(ShardInterests next) {
        if (next.version() > interests(next.shard()).version()) {
            if (observer != null) {
                observer.interestsChanged(List.of(next));
            }
            interests.put(next.shard(), next);
        }
    }

    private void changeRoles(AccountChange change) {
        if (change instanceof AccountChange.RoleDefined defined) {
            roles.put(defined.role().name(), defined.role());
        } else if (change instanceof AccountChange.RoleDeleted gone) {
            // Its holders must not fall back on the broker's role of that name, even for a moment.
            accounts().revoke(gone.name(), namespace -> !isDefault() && namespace.equals(name));
            roles.put(gone.name(), null);
        } else if (change instanceof AccountChange.RoleRevoked revoked) {
            accounts().revoke(revoked.name(), namespace -> {
                Catalog where = broker.namespace(namespace);
                return where == null || where.role(revoked.name()) == null;
            });
        }
        reweigh();
        if (isDefault()) {
            broker.rightsChanged(null);
        } else if (observer != null) {
            observer.rolesChanged();
        }
    }

    /** Another queue may have taken the new name meanwhile, and that queue must stay. */
    private void setAside(String name, QueueSpec kept) {
        QueueDefinition before = requireQueue(name);
        String free = kept.name();
        while (queues.containsKey(free)) {
            free += "_";
        }
        queues.remove(name);
        exchanges.deleted(new Address.Queue(name));
        QueueSpec renamed = QueueSpec.named(free).withSettings(kept.settings());
        put(resolve(before.id(), before.shard(), before.owner(), renamed));
        watchers.forEach(watcher -> watcher.setAside(name));
    }

    private void resubscribe(String name, String subscriptionId, @Nullable Subscription replacement) {
        QueueDefinition queue = requireQueue(name);
        List<Subscription> subscriptions = new ArrayList<>(queue.spec().subscriptions());
        subscriptions.removeIf(subscription -> subscription.id().equals(subscriptionId));
        if (replacement != null) {
            subscriptions.add(replacement);
        }
        put(queue.withSubscriptions(subscriptions));
    }

    private void put(QueueDefinition queue) {

        if (observer != null) {
            observer.queueChanged(queues.get(queue.name()), queue);
        }
        if (queues.put(queue.name(), queue) == null) {
            watchers.forEach(watcher -> watcher.changed(queue.name(), true));
        }
    }

    private void put(LogDefinition log) {

        announce(log.name(), logs.get(log.name()), log);
        logs.put(log.name(), log);
    }

    private void resolveLogs() {
        for (LogDefinition log : List.copyOf(logs.values())) {
            LogDefinition next =
                    rules.effective(logDefaults().resolve(log.id(), log.shards(), log.owner(), log.stated()));
            if (!next.equals(log)) {
                put(next);
            }
        }
    }

    public LogDefaults logDefaults() {
        return new LogDefaults(resources);
    }

    private void resolveQueues(Predicate<QueueDefinition> affected) {
        for (QueueDefinition queue : queues.values().stream().filter(affected).toList()) {
            QueueDefinition next = resolve(queue.id(), queue.shard(), queue.owner(), queue.spec());
            if (!next.effective().equals(queue.effective())) {
                put(next);
            }
        }
        if (observer != null) {
            observer.defaultsChanged();
        }
    }

    /** What the defaults by pattern give to a queue of this name. */
    public Settings inherited(String name) {
        return rules.inherited(name);
    }

    /** A queue with the defaults that apply to it now. */
    public QueueDefinition resolve(long id, int shard, Owner owner, QueueSpec spec) {
        Settings effective = rules.effective(spec);
        if (spec.kind() == QueueSpec.Kind.TEMPORARY) {
            effective = effective.with(QueueSettings.DURABLE, false);
        }
        return new QueueDefinition(id, shard, owner, spec, effective, QueuePolicy.of(effective));
    }
}
