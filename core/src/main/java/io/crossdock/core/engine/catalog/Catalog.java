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
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.StateMachine;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The committed definitions. One loop changes them, and any thread reads them. */
public final class Catalog {
    /** Is told of each change on the definitions loop. A new definition is announced before it can be looked up. */
    public interface Observer extends ExchangeCatalog.Observer {
        void queueChanged(@Nullable QueueDefinition before, @Nullable QueueDefinition after);

        void logChanged(@Nullable LogDefinition before, @Nullable LogDefinition after);

        /** Rights have changed: those of one user, or with null maybe anyone's. */
        default void rightsChanged(@Nullable String user) {}

        /** Users, roles or resources now take this much more of the heap. */
        default void grew(long sizeBytes) {}

        /** Everything up to this version has been announced. */
        void reached(long version, long lastId);
    }

    private final Map<String, QueueDefinition> queues = new ConcurrentHashMap<>();
    private final Map<String, LogDefinition> logs = new ConcurrentHashMap<>();
    private final Map<String, Settings> defaults = new ConcurrentSkipListMap<>(
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));
    private final Set<Queues.Watcher> watchers = ConcurrentHashMap.newKeySet();
    private final ExchangeCatalog exchanges = new ExchangeCatalog(this::exists);
    private final ResourceCatalog resources = new ResourceCatalog();
    private final Accounts accounts = new Accounts();
    private @Nullable Observer observer;
    private Consumer<DefinitionChange> afterEach = change -> {};
    private long lastId;
    private byte[] clusterMetadata = {};

    /** It grows before a change takes effect, so whoever has seen the effect reads a version that includes it. */
    private final AtomicLong version = new AtomicLong();

    public @Nullable QueueDefinition queue(String name) {
        return queues.get(name);
    }

    /** False if there is no such queue. */
    public boolean hasScope(String queue, QueueSpec.Scope scope) {
        QueueDefinition found = queues.get(queue);
        return found != null && found.scope() == scope;
    }

    public @Nullable LogDefinition log(String name) {
        return logs.get(name);
    }

    public ResourceCatalog resources() {
        return resources;
    }

    public Accounts accounts() {
        return accounts;
    }

    public ExchangeCatalog exchanges() {
        return exchanges;
    }

    public boolean exists(Address address) {
        if (address instanceof Address.Exchange) {
            return exchanges.find(address.name()) != null;
        }
        return address instanceof Topic
                || (address instanceof Address.Queue ? queues : logs).containsKey(address.name());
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

    public Map<String, Settings> defaults() {
        return new LinkedHashMap<>(defaults);
    }

    /** The highest id that a queue or log has had. */
    public long lastId() {
        return lastId;
    }

    /** Counts the changes so far, and so is the same on every node that has them. */
    public long version() {
        return version.get();
    }

    /** What a cluster last stored; empty on a single node. Only on the definitions loop. */
    public byte[] clusterMetadata() {
        return clusterMetadata;
    }

    /** Tells a cluster of each change on the definitions loop, once it has taken effect. */
    public void afterEach(Consumer<DefinitionChange> listener) {
        afterEach = listener;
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
        next.grew(accounts.heapBytes() + resources.heapBytes());
        next.reached(version(), lastId);
    }

    StateMachine<DefinitionChange> stateMachine() {
        return new StateMachine<>() {
            @Override
            public DefinitionChange decode(ByteBuf payload) {
                return DefinitionChange.read(payload);
            }

            @Override
            public void apply(DefinitionChange change, long position, int sizeBytes) {
                version.incrementAndGet();
                long beforeBytes = accounts.heapBytes() + resources.heapBytes();
                Catalog.this.apply(change);
                if (observer != null) {
                    observer.grew(accounts.heapBytes() + resources.heapBytes() - beforeBytes);
                }
                // A shard must hear that an incarnation is retired before it runs a command of this version.
                afterEach.accept(change);
                if (observer != null) {
                    observer.reached(version(), lastId);
                }
            }

            @Override
            public void save(ByteBuf out) {
                Binary.writeNumber(out, lastId);
                Binary.writeNumber(out, version());
                new DefinitionChange.ClusterMetadataChanged(clusterMetadata).write(out);
                defaults.forEach(
                        (pattern, settings) -> new DefinitionChange.DefaultsDefined(pattern, settings).write(out));
                queues.values()
                        .forEach(queue -> new DefinitionChange.QueueDefined(
                                        queue.id(), queue.shard(), queue.owner(), queue.spec())
                                .write(out));
                logs.values().forEach(log -> new DefinitionChange.LogDefined(log).write(out));
                exchanges.save(out);
                resources.save(out);
                accounts.save(out);
            }

            @Override
            public void restore(ByteBuf in) {
                lastId = Binary.readNumber(in);
                version.set(Binary.readNumber(in));
                while (in.isReadable()) {
                    Catalog.this.apply(DefinitionChange.read(in));
                }
            }
        };
    }

    private void apply(DefinitionChange change) {
        if (change instanceof DefinitionChange.QueueDefined defined) {
            put(resolve(takeId(defined.id()), defined.shard(), defined.owner(), defined.spec()));
        } else if (change instanceof DefinitionChange.Subscribed subscribed) {
            resubscribe(subscribed.queue(), subscribed.subscription().id(), subscribed.subscription());
        } else if (change instanceof DefinitionChange.Unsubscribed unsubscribed) {
            resubscribe(unsubscribed.queue(), unsubscribed.subscriptionId(), null);
        } else if (change instanceof DefinitionChange.QueueDeleted deleted) {
            QueueDefinition before = queues.remove(deleted.name());
            exchanges.deleted(new Address.Queue(deleted.name()));
            if (observer != null) {
                observer.queueChanged(before, null);
            }
            watchers.forEach(watcher -> watcher.changed(deleted.name(), false));
        } else if (change instanceof DefinitionChange.QueueSetAside setAside) {
            setAside(setAside.name(), setAside.kept());
        } else if (change instanceof DefinitionChange.LogDefined defined) {
            LogDefinition log = defined.log();
            put(new LogDefinition(takeId(log.id()), log.shards(), log.owner(), UnmarkedStreams.mark(log)));
        } else if (change instanceof DefinitionChange.LogDeleted deleted) {
            LogDefinition before = logs.remove(deleted.name());
            exchanges.deleted(new Address.Log(deleted.name()));
            if (observer != null) {
                observer.logChanged(before, null);
            }
        } else if (change instanceof DefinitionChange.DefaultsDefined defined) {
            putDefaults(defined.pattern(), defined.settings());
        } else if (change instanceof ResourceCatalog.Changed changed) {
            resources.apply(changed);
        } else if (change instanceof AccountChange ofAccounts) {
            String user = accounts.apply(ofAccounts);
            if (observer != null) {
                observer.rightsChanged(user);
            }
        } else if (change instanceof ExchangeChange ofExchanges) {
            exchanges.apply(ofExchanges);
        } else if (change instanceof DefinitionChange.ClusterMetadataChanged changed) {
            clusterMetadata = changed.clusterMetadata();
        } else if (change instanceof DefinitionChange.Skipped skipped) {
            version.accumulateAndGet(skipped.version(), Math::max);
            lastId = Math.max(lastId, skipped.lastId());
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

    private long takeId(long given) {
        return given == DefinitionChange.NEW_ID ? ++lastId : given;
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

        if (observer != null) {
            observer.logChanged(logs.get(log.name()), log);
        }
        logs.put(log.name(), log);
    }

    private void putDefaults(String pattern, Settings settings) {
        if (settings.values().isEmpty()) {
            defaults.remove(pattern);
        } else {
            defaults.put(pattern, settings);
        }
        for (QueueDefinition queue : List.copyOf(queues.values())) {
            if (new NamePattern(pattern).matches(queue.name())) {
                put(resolve(queue.id(), queue.shard(), queue.owner(), queue.spec()));
            }
        }
    }

    /** What the defaults by pattern give to a queue of this name. */
    public Settings inherited(String name) {
        Settings inherited = Settings.NONE;
        for (Map.Entry<String, Settings> rule : defaults.entrySet()) {
            // The queues behind sessions and subscriptions take only defaults that name them.
            boolean meant =
                    !name.startsWith(QueueSpec.RESERVED_PREFIX) || rule.getKey().startsWith(QueueSpec.RESERVED_PREFIX);
            if (meant && new NamePattern(rule.getKey()).matches(name)) {
                inherited = rule.getValue().over(inherited);
            }
        }
        return inherited;
    }

    private QueueDefinition resolve(long id, int shard, Owner owner, QueueSpec spec) {
        Settings effective = spec.settings().over(inherited(spec.name()));
        if (spec.kind() == QueueSpec.Kind.TEMPORARY) {
            effective = effective.with(QueueSettings.DURABLE, false);
        }
        return new QueueDefinition(id, shard, owner, spec, effective, QueuePolicy.of(effective));
    }
}
