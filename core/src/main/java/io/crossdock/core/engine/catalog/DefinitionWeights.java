package io.crossdock.core.engine.catalog;

import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Values;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.engine.memory.DefinitionPool;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that definitions take on every node, and refuses those that would not fit. Text counts several
 * times, since it is also in the router and in each checkpoint. Owned by the definitions loop.
 */
public final class DefinitionWeights {
    private static final int QUEUE_BYTES = 4_000;
    private static final int LOG_BYTES = 4_000;
    private static final int PARTITION_BYTES = 1_500;
    private static final int EXCHANGE_BYTES = 1_500;
    private static final int BINDING_BYTES = 1_200;
    private static final int SUBSCRIPTION_BYTES = 300;
    private static final int LEVEL_BYTES = 200;
    private static final int CHAR_BYTES = 4;

    /** A compiled expression has about one instruction for each character. */
    private static final long EXPRESSION_CHAR_BYTES = 64;

    private static final int ACCOUNT_BYTES = 1_000;
    private static final int RESOURCE_BYTES = 4_000;
    private static final int SHARE_BYTES = 2_000;

    /** A namespace's router, its services on each shard, and its other parts. */
    private static final int NAMESPACE_BYTES = 40_000;
    /** A schema is kept both as text and compiled. */
    private static final int RESOURCE_CHAR_BYTES = 20;
    /** A parsed selector is a tree of objects. */
    private static final int SELECTOR_CHAR_BYTES = 40;

    private final Catalog catalog;
    private final DefinitionPool memory;
    private long storedBytes;
    private long pendingBytes;

    public DefinitionWeights(Catalog catalog, DefinitionPool memory) {
        this.catalog = catalog;
        this.memory = memory;
    }

    /** Follows the catalog, which announces all that it holds when it is first observed. */
    public void changed(long beforeBytes, long afterBytes) {
        storedBytes += afterBytes - beforeBytes;
        memory.setStored(catalog.id(), storedBytes);
    }

    /** Stores a change unless it would take more than is left, counting the changes that are still being stored. */
    <T> Future<T> admit(DefinitionChange change, Supplier<Future<T>> store) {
        // Accounts and resources may use the part of the pool that new queues may not, so that a flood of sessions does
        // not lock an administrator out.
        String added = memory.isExhausted() ? administered(change) : null;
        if (added != null) {
            throw memory.full(added);
        }
        Growth growth = growth(change);
        if (growth == null || growth.sizeBytes() <= 0) {
            return store.get();
        }
        Refusal full = memory.checkNew(growth.what(), pendingBytes + growth.sizeBytes());
        if (full != null) {
            throw full;
        }
        pendingBytes += growth.sizeBytes();
        return store.get().andThen(done -> pendingBytes -= growth.sizeBytes());
    }

    /** What the change adds, if that is a user, a role or a resource. Accounts that a start needs are never refused. */
    private @Nullable String administered(DefinitionChange change) {
        Accounts accounts = catalog.accounts();
        if (change instanceof AccountChange.UserDefined defined) {
            UserSpec user = defined.account().spec();
            return user.source() == UserSpec.Source.API && accounts.hasUsers() && accounts.user(user.name()) == null
                    ? "user"
                    : null;
        } else if (change instanceof AccountChange.RoleDefined defined) {
            RoleSpec role = defined.role();
            return role.source() == UserSpec.Source.API
                            && of(role) > of(catalog.roles().find(role.name()))
                    ? "role or right"
                    : null;
        } else if (change instanceof ResourceCatalog.Changed changed
                && changed.settings() != null
                && catalog.resources().find(changed.kind(), changed.name()) == null) {
            return "of the " + changed.kind();
        }
        return null;
    }

    private record Growth(String what, long sizeBytes) {}

    private @Nullable Growth growth(DefinitionChange change) {
        if (change instanceof DefinitionChange.QueueDefined defined) {
            QueueSpec spec = defined.spec();
            return new Growth(
                    spec.kind() == QueueSpec.Kind.SUBSCRIPTION ? "session or durable subscription" : "queue",
                    of(spec) - of(catalog.queue(spec.name())));
        } else if (change instanceof DefinitionChange.Subscribed subscribed) {
            Subscription added = subscribed.subscription();
            boolean replaces = catalog.requireQueue(subscribed.queue()).spec().subscriptions().stream()
                    .anyMatch(old -> old.id().equals(added.id()) && of(old) >= of(added));
            return replaces ? null : new Growth("subscription", of(added));
        } else if (change instanceof DefinitionChange.LogDefined defined) {
            return new Growth(
                    "log or partition",
                    of(defined.log()) - of(catalog.log(defined.log().spec().name())));
        } else if (change instanceof ExchangeChange.Defined defined
                && catalog.exchanges().find(defined.spec().name()) == null) {
            return new Growth("exchange", ofExchange(defined.spec().name()));
        } else if (change instanceof ExchangeChange.Bound bound
                && bound.present()
                && catalog.exchanges().stored(bound.binding()) == null) {
            return new Growth("binding", of(bound.binding()));
        } else if (change instanceof NamespaceChange.Defined defined
                && catalog.broker().namespace(defined.name()) == null) {
            return new Growth("namespace", NAMESPACE_BYTES);
        } else if (change instanceof NamespaceChange.Shared) {
            return new Growth("share", SHARE_BYTES);
        }
        return null;
    }

    public static long of(@Nullable QueueDefinition queue) {
        return queue == null ? 0 : of(queue.spec());
    }

    private static long of(QueueSpec spec) {
        return QUEUE_BYTES + (long) CHAR_BYTES * spec.name().length() + of(spec.subscriptions());
    }

    public static long of(@Nullable LogDefinition log) {
        return log == null
                ? 0
                : LOG_BYTES
                        + (long) PARTITION_BYTES * log.partitions()
                        + of(log.spec().subscriptions());
    }

    private static long of(List<Subscription> subscriptions) {
        return subscriptions.stream().mapToLong(DefinitionWeights::of).sum();
    }

    public static long of(Subscription subscription) {
        String selector = subscription.selector();
        return SUBSCRIPTION_BYTES
                + subscription.filter().levels().stream()
                        .mapToLong(level ->
                                LEVEL_BYTES + 2L * CHAR_BYTES * level.text().length())
                        .sum()
                + (selector == null ? 0 : (long) SELECTOR_CHAR_BYTES * selector.length());
    }

    static long of(@Nullable Account user) {
        return user == null
                ? 0
                : ACCOUNT_BYTES + (long) CHAR_BYTES * user.spec().name().length();
    }

    static long of(@Nullable RoleSpec role) {
        return role == null
                ? 0
                : ACCOUNT_BYTES
                        + (role.names() == null
                                ? 0
                                : EXPRESSION_CHAR_BYTES
                                        * Values.sizeBytes(role.names().fields()))
                        + Stream.of(role.send(), role.receive(), role.manage(), role.deny())
                                .flatMap(List::stream)
                                .mapToLong(pattern -> SUBSCRIPTION_BYTES + 2L * CHAR_BYTES * pattern.length())
                                .sum();
    }

    static long ofResource(@Nullable Settings settings) {
        return settings == null
                ? 0
                : RESOURCE_BYTES
                        + settings.values().values().stream()
                                .mapToLong(value -> (long) RESOURCE_CHAR_BYTES * value.length())
                                .sum();
    }

    static long ofNamespace(Catalog namespace) {
        return (namespace.isDefault() ? 0 : NAMESPACE_BYTES)
                + (long) SHARE_BYTES * namespace.shares().outgoing().size();
    }

    public static long ofExchange(String name) {
        return EXCHANGE_BYTES + (long) CHAR_BYTES * name.length();
    }

    public static long of(ExchangeBinding binding) {
        return BINDING_BYTES
                + (long) CHAR_BYTES * ExchangeChange.identity(binding).remaining();
    }
}
