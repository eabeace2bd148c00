package io.crossdock.core.engine.catalog;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Namespace;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.TopicMapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Migrates the virtual hosts of format 1, which were prefixes of names in {@code default}, into namespaces. One record does
 * it all, so every node does the same. It is stored before any node observes the catalog, so queues and logs keep their
 * ids and their messages. Retained messages are on the shards, and are moved afterwards.
 */
public final class VirtualHostMigration {
    /** The mark of a namespace whose retained messages are still in {@code default}, below the level that is its value. */
    public static final String RETAINED_BELOW = "$retainedBelow";

    private static final Logger LOG = LoggerFactory.getLogger(VirtualHostMigration.class);

    private final BrokerCatalog broker;
    private final Catalog old;
    private final Catalog namespace;
    private final String host;
    private final String prefix;
    private final Set<String> streams = new HashSet<>();

    private VirtualHostMigration(BrokerCatalog broker, String host) {
        this.broker = broker;
        this.host = host;
        old = broker.defaultNamespace();
        prefix = host + ".";
        String name = host.equals(Namespace.DEFAULT) ? "default.vhost" : host;
        Settings mark = new Settings(Map.of(RETAINED_BELOW, host));
        broker.apply(new NamespaceChange.Defined(DefinitionChange.NEW_ID, name, mark));
        namespace = requireNonNull(broker.namespace(name));
    }

    /** The record to store before the catalog is observed, if there is anything to migrate. */
    public static Optional<DefinitionChange> due(BrokerCatalog broker) {
        return hosts(broker).isEmpty() ? Optional.empty() : Optional.of(new NamespaceChange.VirtualHostsSplit());
    }

    /** Each virtual host had a default exchange of its own. */
    private static List<String> hosts(BrokerCatalog broker) {
        return broker.defaultNamespace().exchanges().all().stream()
                .filter(exchange -> exchange.matching() == ExchangeSpec.Matching.NAME)
                .filter(exchange -> exchange.name().equals(exchange.prefix() + ExchangeSpec.BY_NAME))
                .map(exchange -> String.valueOf(exchange.prefix()))
                .filter(prefix -> prefix.matches("[\\w-]{1,100}\\."))
                .map(prefix -> prefix.substring(0, prefix.length() - 1))
                .sorted()
                .toList();
    }

    static void apply(BrokerCatalog broker) {
        hosts(broker).forEach(host -> new VirtualHostMigration(broker, host).run());
    }

    private void run() {
        old.defaults()
                .forEach((pattern, settings) -> PrefixedGrants.namesAfter(prefix, pattern).stream()
                        .findFirst()
                        .ifPresent(
                                rest -> namespace.apply(new DefinitionChange.DefaultsDefined(rest, inside(settings)))));
        List<DefinitionChange> removals = new ArrayList<>();
        for (LogDefinition log : old.logs()) {
            if (log.isStream() && isInside(log.name()) && Address.Log.isLegal(inside(log.name()))) {
                streams.add(log.name());
                LogSpec spec = new LogSpec(
                        inside(log.name()),
                        log.spec().settings(),
                        inside(log.spec().subscriptions()));
                namespace.apply(new DefinitionChange.LogDefined(
                        new LogDefinition(log.id(), log.shards(), inside(log.owner()), spec)));
                removals.add(new DefinitionChange.LogDeleted(log.name()));
            }
        }
        for (QueueDefinition queue : old.queues()) {
            QueueSpec spec = inside(queue);
            if (spec != null) {
                namespace.apply(
                        new DefinitionChange.QueueDefined(queue.id(), queue.shard(), inside(queue.owner()), spec));
                removals.add(new DefinitionChange.QueueDeleted(queue.name()));
            }
        }
        for (ExchangeSpec exchange : old.exchanges().all()) {
            if (isInside(exchange.name())) {
                namespace.apply(new ExchangeChange.Defined(inside(exchange)));
                removals.add(new ExchangeChange.Deleted(exchange.name()));
            }
        }
        old.exchanges().allBindings().forEach(this::move);
        removals.forEach(old::apply);
        moveGrants();
        LOG.warn(
                "The virtual host {} is now the namespace {}. Names that start with {} or {} no longer lead there",
                Text.quote(host),
                Text.quote(namespace.name()),
                Text.quote(prefix),
                Text.quote(host + "/"));
    }

    private boolean isInside(String name) {
        return name.startsWith(prefix) && name.length() > prefix.length();
    }

    private String inside(String name) {
        return name.substring(prefix.length());
    }

    /** Null if it stays. */
    private @Nullable QueueSpec inside(QueueDefinition queue) {
        QueueSpec spec = queue.spec();
        String[] parts = queue.name().split("/", 3);
        if (spec.scope() == QueueSpec.Scope.LOG_GROUP && streams.contains(parts[1])) {
            // The group's cursors stay where they are, and the attribute says under which name.
            return QueueSpec.named(LogGroups.queueName(inside(parts[1]), parts[2]))
                    .withKind(spec.kind())
                    .withScope(spec.scope())
                    .withSettings(inside(queue.effective()))
                    .withAttribute("core/" + queue.name());
        }
        if (!isInside(queue.name())) {
            return null;
        }
        // Whatever the defaults by pattern gave it, and no longer would, becomes its own.
        Map<String, String> lost = new HashMap<>(inside(queue.effective()).values());
        lost.entrySet()
                .removeAll(namespace.inherited(inside(queue.name())).values().entrySet());
        return QueueSpec.named(inside(queue.name()))
                .withKind(spec.kind())
                .withScope(spec.scope())
                .withSettings(inside(spec.settings()).over(new Settings(lost)))
                .withSubscriptions(inside(spec.subscriptions()))
                .withAttribute(spec.attribute());
    }

    /** Dead letters that went to an exchange outside go to the namespace's dead-letter queue. */
    private Settings inside(Settings settings) {
        String queue = settings.get(QueueSettings.DEAD_LETTER_QUEUE);
        String exchange = settings.get(QueueSettings.DEAD_LETTER_EXCHANGE);
        Settings next = isInside(queue) ? settings.with(QueueSettings.DEAD_LETTER_QUEUE, inside(queue)) : settings;
        if (isInside(exchange)) {
            return next.with(QueueSettings.DEAD_LETTER_EXCHANGE, inside(exchange));
        }
        return exchange.isEmpty()
                ? next
                : next.with(QueueSettings.DEAD_LETTER_EXCHANGE, "")
                        .with(QueueSettings.DEAD_LETTER_QUEUE, QueueSettings.DEAD_LETTER_QUEUE.defaultValue());
    }

    /** A filter for topics outside stays as it is, so that a share can feed it. */
    private List<Subscription> inside(List<Subscription> subscriptions) {
        TopicMapping below = new TopicMapping(TopicFilter.parse(host + "/#"), TopicFilter.parse("#"));
        return subscriptions.stream()
                .map(each -> {
                    TopicFilter rest = below.map(each.filter());
                    return rest == null
                            ? each
                            : new Subscription(rest.toString(), rest, each.selector(), each.exceptClient(), each.tag());
                })
                .toList();
    }

    private ExchangeSpec inside(ExchangeSpec exchange) {
        String alternate = exchange.alternate();
        boolean root = exchange.matching() == ExchangeSpec.Matching.NAME || host.equals(exchange.prefix());
        return new ExchangeSpec(
                inside(exchange.name()),
                exchange.matching(),
                root ? "" : exchange.prefix(),
                alternate != null && isInside(alternate) ? inside(alternate) : null,
                exchange.internal(),
                exchange.autoDelete(),
                exchange.attribute());
    }

    /** An owner that logged in with a token has a line for each of its roles. */
    private Owner inside(Owner owner) {
        String more = owner.user()
                .lines()
                .skip(1)
                .map(role -> "\n" + namespace.name() + ":" + role)
                .collect(Collectors.joining());
        return new Owner(owner.user() + more, owner.clientId(), owner.protocol(), owner.incarnation());
    }

    private void move(ExchangeBinding binding) {
        Address to = binding.destination();
        boolean toInside = to instanceof Address.Log ? streams.contains(to.name()) : isInside(to.name());
        if (toInside && isInside(binding.source())) {
            Address renamed = to instanceof Address.Exchange
                    ? Address.Exchange.named(inside(to.name()))
                    : to instanceof Address.Log
                            ? new Address.Log(inside(to.name()))
                            : new Address.Queue(inside(to.name()));
            ExchangeBinding moved = new ExchangeBinding(
                    inside(binding.source()),
                    renamed,
                    binding.key(),
                    binding.headers(),
                    binding.matchAny(),
                    binding.attribute());
            namespace.apply(new ExchangeChange.Bound(
                    true, moved, inside(requireNonNull(old.exchanges().ownerOf(binding)))));
        } else if (toInside || isInside(binding.source())) {
            LOG.warn(
                    "The binding from {} to {} is dropped, since it would lead from one namespace to another",
                    Text.quote(binding.source()),
                    Text.quote(to.toString()));
        }
    }

    /** A role that only denies is copied too, but lets nobody in. */
    private void moveGrants() {
        Set<String> granting = new HashSet<>();
        Set<String> copied = new HashSet<>();
        for (RoleSpec role : old.roles().all()) {
            RoleSpec part = PrefixedGrants.within(host, role);
            if (!part.send().isEmpty()
                    || !part.receive().isEmpty()
                    || !part.manage().isEmpty()) {
                granting.add(role.name());
            }
            if (granting.contains(role.name()) || !part.deny().isEmpty()) {
                copied.add(role.name());
                namespace.apply(new AccountChange.RoleDefined(part));
            }
        }
        for (Account user : List.copyOf(broker.accounts().users())) {
            List<String> held =
                    user.spec().roles().stream().filter(copied::contains).toList();
            if (held.stream().anyMatch(granting::contains)) {
                broker.apply(new AccountChange.UserDefined(
                        new Account(user.spec().withRolesIn(namespace.name(), held), user.password())));
            }
        }
    }
}
