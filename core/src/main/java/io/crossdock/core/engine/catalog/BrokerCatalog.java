package io.crossdock.core.engine.catalog;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Namespace;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.StateMachine;
import io.netty.buffer.ByteBuf;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All committed definitions: each namespace's {@link Catalog}, and what they have in common. Namespaces, queues and logs
 * take their ids from one series, in which none is ever used again. One loop changes it, and any thread reads it.
 */
public final class BrokerCatalog {
    /** Is told of each change on the definitions loop. */
    public interface Observer {
        /** A namespace is announced before it can be looked up, and again whenever its settings have changed. */
        void namespaceDefined(Catalog namespace);

        /** Its own observer has been told that everything in it is deleted. */
        void namespaceDeleted(Catalog namespace);

        /** Rights have changed in every namespace: those of one user, or with null maybe anyone's. */
        void rightsChanged(@Nullable String user);

        /** It comes first of all, and before the queues and interests that a move changes. */
        void layoutChanged(Layout layout);

        /** Everything up to this version has been announced. */
        void reached(long version, long lastId);
    }

    private final Accounts accounts = new Accounts();
    private final Catalog defaultNamespace = new Catalog(this, Catalog.DEFAULT_ID, Namespace.DEFAULT);
    private final Map<String, Catalog> byName = new ConcurrentSkipListMap<>();
    private final Map<Long, Catalog> byId = new HashMap<>();
    private final Map<String, Share> shares = new ConcurrentSkipListMap<>();
    private final Set<Runnable> resourceWatchers = ConcurrentHashMap.newKeySet();
    private @Nullable Observer observer;
    private Consumer<DefinitionChange> afterEach = change -> {};
    private long lastId;
    private byte[] clusterMetadata = {};
    private volatile Layout layout = Layout.founding(1);

    /** It grows before a change takes effect, so whoever has seen the effect reads a version that includes it. */
    private final AtomicLong version = new AtomicLong();

    public BrokerCatalog() {
        byName.put(Namespace.DEFAULT, defaultNamespace);
    }

    public Catalog defaultNamespace() {
        return defaultNamespace;
    }

    public @Nullable Catalog namespace(String name) {
        return byName.get(name);
    }

    /** In order of name, with {@code default} among them. */
    public Collection<Catalog> namespaces() {
        return Collections.unmodifiableCollection(byName.values());
    }

    /** The address of each queue and log that passes its test, by id, as an operator of the whole broker reads it. */
    public Map<Long, String> describe(Predicate<QueueDefinition> queues, Predicate<LogDefinition> logs) {
        Map<Long, String> names = new HashMap<>();
        for (Catalog each : byName.values()) {
            String where = each.isDefault() ? "" : " in " + each.name();
            each.queues().stream()
                    .filter(queues)
                    .forEach(queue -> names.put(queue.id(), "queue://" + queue.name() + where));
            each.logs().stream().filter(logs).forEach(log -> names.put(log.id(), "log://" + log.name() + where));
        }
        return names;
    }

    /** By name, in order. */
    public Map<String, Share> shares() {
        return Collections.unmodifiableMap(shares);
    }

    public Accounts accounts() {
        return accounts;
    }

    /** As {@link ResourceCatalog#watchers}, for the resources of every namespace. */
    public Set<Runnable> resourceWatchers() {
        return resourceWatchers;
    }

    /** The highest id that a namespace, a queue or a log has had. */
    public long lastId() {
        return lastId;
    }

    /** Counts the changes so far, and so is the same on every node that has them. */
    public long version() {
        return version.get();
    }

    public Layout layout() {
        return layout;
    }

    /** Tells it how many shards the data folder was made with, which is the layout until another is stored. */
    public void foundWith(int shards) {
        if (layout.version() == 0) {
            layout = Layout.founding(shards);
        }
    }

    /** What a cluster last stored; empty on a single node. Only on the definitions loop. */
    public byte[] clusterMetadata() {
        return clusterMetadata;
    }

    /** Tells a cluster of each change on the definitions loop, once it has taken effect. */
    public void afterEach(Consumer<DefinitionChange> listener) {
        afterEach = listener;
    }

    /** Announces what exists, and then each change. It takes the place of any earlier observer. */
    public void observe(Observer next) {
        observer = next;
        next.layoutChanged(layout);
        byName.values().forEach(next::namespaceDefined);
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
                BrokerCatalog.this.apply(change);
                // A shard must hear that an incarnation is retired before it runs a command of this version.
                afterEach.accept(change);
                tell(each -> each.reached(version(), lastId));
            }

            @Override
            public void save(ByteBuf out) {
                Binary.writeNumber(out, lastId);
                Binary.writeNumber(out, version());
                new DefinitionChange.ClusterMetadataChanged(clusterMetadata).write(out);
                for (Catalog namespace : byName.values()) {
                    new NamespaceChange.Defined(namespace.id(), namespace.name(), namespace.settings()).write(out);
                    namespace.save(change -> namespace.stored(change).write(out));
                }
                shares.values().forEach(share -> new NamespaceChange.Shared(share.spec).write(out));
                accounts.users().forEach(user -> new AccountChange.UserDefined(user).write(out));
                // It comes last, so that the queues are restored where they were.
                if (layout.version() > 0) {
                    layout.write(out);
                }
            }

            @Override
            public void restore(ByteBuf in) {
                lastId = Binary.readNumber(in);
                version.set(Binary.readNumber(in));
                while (in.isReadable()) {
                    BrokerCatalog.this.apply(DefinitionChange.read(in));
                }
            }
        };
    }

    void apply(DefinitionChange change) {
        if (change instanceof NamespaceChange.Within within) {
            Optional.ofNullable(byId.get(within.namespace())).ifPresent(namespace -> namespace.apply(within.change()));
        } else if (change instanceof NamespaceChange.Defined defined) {
            define(defined);
        } else if (change instanceof NamespaceChange.Deleted deleted) {
            delete(requireNonNull(byName.get(deleted.name())));
        } else if (change instanceof NamespaceChange.Shared shared) {
            share(shared.spec());
        } else if (change instanceof NamespaceChange.Unshared unshared) {
            end(shares.remove(unshared.name()));
        } else if (change instanceof NamespaceChange.VirtualHostsSplit) {
            VirtualHostMigration.apply(this);
        } else if (change instanceof AccountChange.UserDefined defined) {
            putUser(defined.account().spec().name(), defined.account());
        } else if (change instanceof AccountChange.UserDeleted deleted) {
            putUser(deleted.name(), null);
        } else if (change instanceof DefinitionChange.ClusterMetadataChanged changed) {
            clusterMetadata = changed.clusterMetadata();
        } else if (change instanceof Layout next) {
            layOut(next);
        } else if (change instanceof DefinitionChange.Skipped skipped) {
            version.accumulateAndGet(skipped.version(), Math::max);
            lastId = Math.max(lastId, skipped.lastId());
        } else {
            defaultNamespace.apply(change);
        }
    }

    private void layOut(Layout next) {
        Move flipped = next.flippedSince(layout);
        // The shards and their handles must exist before any name is placed on them.
        tell(each -> each.layoutChanged(next));
        layout = next;
        if (flipped != null) {
            byName.values().forEach(namespace -> namespace.flip(flipped));
        }
    }

    private void define(NamespaceChange.Defined defined) {
        Catalog known = byName.get(defined.name());
        Catalog namespace = known != null ? known : new Catalog(this, takeId(defined.id()), defined.name());
        namespace.setSettings(defined.settings());
        tell(each -> each.namespaceDefined(namespace));
        byId.put(namespace.id(), namespace);
        byName.put(namespace.name(), namespace);
    }

    private void delete(Catalog namespace) {
        byName.remove(namespace.name());
        byId.remove(namespace.id());
        for (Share share : List.copyOf(shares.values())) {
            if (share.from == namespace || share.to == namespace) {
                end(shares.remove(share.spec.name()));
            }
        }
        accounts.forget(namespace.name());
        namespace.delete();
        tell(each -> each.namespaceDeleted(namespace));
    }

    /** The new share is in force before the old one ends, so that no message falls between them. */
    private void share(ShareSpec spec) {
        Share next = new Share(spec, requireNonNull(byName.get(spec.from())), requireNonNull(byName.get(spec.to())));
        Shares.add(next);
        next.from.shareChanged(next, true);
        next.to.shareChanged(next, true);
        end(shares.put(spec.name(), next));
    }

    private static void end(@Nullable Share share) {
        if (share != null) {
            Shares.remove(share);
            share.from.shareChanged(share, false);
            share.to.shareChanged(share, false);
        }
    }

    private void putUser(String name, @Nullable Account next) {
        boolean turnsLoginsOn = !accounts.hasUsers();
        Stream.of(accounts.put(name, next), next)
                .filter(Objects::nonNull)
                .flatMap(user -> Stream.ofNullable(byName.get(user.spec().home())))
                .forEach(Catalog::reweigh);
        rightsChanged(turnsLoginsOn ? null : name);
    }

    void rightsChanged(@Nullable String user) {
        tell(each -> each.rightsChanged(user));
    }

    private void tell(Consumer<Observer> news) {
        if (observer != null) {
            news.accept(observer);
        }
    }

    long takeId(long given) {
        return given == DefinitionChange.NEW_ID ? ++lastId : given;
    }
}
