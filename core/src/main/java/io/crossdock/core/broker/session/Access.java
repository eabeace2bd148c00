package io.crossdock.core.broker.session;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Rights;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.routing.Route;
import java.util.ArrayList;
import java.util.List;

/** The rules that need more than a user's patterns: whose a queue is, and what the broker names by itself. */
public record Access(Catalog catalog, Rights rights) {

    /** A temporary queue whose name was generated stands in nobody's way, so it needs no grant. */
    public static boolean isGenerated(QueueSpec queue) {
        return queue.kind() == QueueSpec.Kind.TEMPORARY
                && switch (queue.scope()) {
                    case GENERATED, TEMPORARY_TOPIC, REPLY -> true;
                    default -> false;
                };
    }

    /** Whether the rights on its name count for a queue, whoever owns it. */
    public boolean goesByName(QueueSpec queue) {
        return queue.kind() == QueueSpec.Kind.ORDINARY
                || (queue.kind() == QueueSpec.Kind.TEMPORARY
                        && !queue.attribute().isEmpty()
                        && rights.hasOnlyExpressions());
    }

    /** Whether it backs a subscription that belongs to no one client. */
    public static boolean isShared(QueueDefinition queue) {
        return isShared(queue.scope());
    }

    public static boolean isShared(QueueSpec.Scope scope) {
        return switch (scope) {
            case SHARED, SHARED_TRANSIENT, LOG_GROUP -> true;
            default -> false;
        };
    }

    public void checkSend(Address address) {
        // A message to an exchange whose key names its target is checked once it has been routed.
        if (!maySend(address)
                && !(address instanceof Address.Exchange sent && namesItsTarget(sent) && passes(address))) {
            rights.check(Action.SEND, address);
        }
    }

    /**
     * Checks what only routing reveals: the destinations that an exchange's keys name, and the logs that capture a
     * topic.
     */
    public void checkRoute(Route route) {
        for (int i = 0; i < route.named().size(); i++) {
            checkSend(route.named().get(i));
        }
        for (int i = 0; i < route.captures().size(); i++) {
            Route.Capture capture = route.captures().get(i);
            if (capture.open()
                    ? rights.isDenied(Action.SEND, capture.log())
                    : !rights.allows(Action.SEND, capture.log())) {
                throw rights.forbidden(
                        "send on " + Text.quote(capture.log().toString()) + ", whose home topic this is");
            }
        }
    }

    /** Anyone may answer to a temporary address. */
    public boolean maySend(Address address) {
        return rights.allows(Action.SEND, address) || (isTemporary(address) && passes(address));
    }

    private boolean passes(Address address) {
        return rights.isKnown() && !rights.isDenied(Action.SEND, address);
    }

    private boolean namesItsTarget(Address.Exchange sent) {
        ExchangeSpec exchange = catalog.exchanges().find(sent.name());
        return exchange != null
                && (exchange.matching() == ExchangeSpec.Matching.NAME
                        || (exchange.mount() != null
                                && sent.otherKeys().isEmpty()
                                && !sent.key().isEmpty()));
    }

    /** A send to a temporary queue that has gone is told so, rather than that it lacks a grant. */
    private boolean isTemporary(Address address) {
        if (address instanceof Topic) {
            return catalog.hasScope(address.name(), QueueSpec.Scope.TEMPORARY_TOPIC);
        }
        QueueDefinition queue = catalog.queue(address.name());
        return address instanceof Address.Queue
                && (queue != null
                        ? isGenerated(queue.spec())
                        : address.name().startsWith(QueueSpec.TEMPORARY_PREFIX)
                                || GeneratedName.matches(address.name()));
    }

    /**
     * Dead-lettering is a send, and whoever picks the target can read the queue's messages there. So both rights are
     * needed.
     */
    public void checkDeadLetters(QueueSpec source, Settings settings) {
        String queue = settings.get(QueueSettings.DEAD_LETTER_QUEUE);
        String exchange = settings.get(QueueSettings.DEAD_LETTER_EXCHANGE);
        if (rights.isAdmin()) {
            return;
        }
        if (!exchange.isEmpty()) {
            checkSend(Address.Exchange.named(exchange));
        }
        boolean namesQueue = !queue.isEmpty() && !queue.equals(QueueSettings.DEAD_LETTER_QUEUE.defaultValue());
        if (namesQueue) {
            rights.check(Action.SEND, new Address.Queue(queue));
        }
        boolean diverts = namesQueue
                || !exchange.isEmpty()
                || !settings.get(QueueSettings.DEAD_LETTER_KEY).isEmpty();
        if (diverts && source.kind() != QueueSpec.Kind.SUBSCRIPTION && !isGenerated(source)) {
            rights.check(Action.RECEIVE, new Address.Queue(source.name()));
        }
    }

    /** Opening a log to its home topic passes a right on to others, so the user must have that right. */
    public void checkHomeTopic(LogSpec next) {
        LogDefinition old = catalog.log(next.name());
        boolean wasOpen = old != null && HomeTopic.isOpen(old.spec());
        if (rights.isAdmin() || !HomeTopic.isOpen(next)) {
            return;
        }
        if (HomeTopic.publishes(next) && !(old != null && wasOpen && HomeTopic.publishes(old.spec()))) {
            rights.check(Action.RECEIVE, new Address.Log(next.name()));
        }
        if (HomeTopic.captures(next) && !(old != null && wasOpen && HomeTopic.captures(old.spec()))) {
            rights.check(Action.SEND, new Address.Log(next.name()));
        }
    }

    /** Only a bridge may use its group, since a record that another reader took would never cross. */
    public void checkNotABridges(String group) {
        if (group.startsWith(LogGroups.BRIDGE_PREFIX) && !rights.isAdmin()) {
            throw rights.forbidden("use the group " + Text.quote(group) + ", whose name is kept for a bridge");
        }
    }

    /** A mounted exchange hands out topics, so the rights on those topics count and not the right on the exchange. */
    public void checkBindFrom(ExchangeBinding binding) {
        Address source = Address.Exchange.named(binding.source());
        ExchangeSpec exchange = catalog.exchanges().find(binding.source());
        String mount = exchange == null ? null : exchange.mount();
        if (exchange == null || mount == null || rights.isAdmin()) {
            rights.checkBindFrom(binding.source(), binding.key());
            return;
        }
        rights.checkNotDenied(Action.RECEIVE, source);
        rights.checkSubscribe(
                filterOf(mount, exchange.matching() == ExchangeSpec.Matching.TOPIC ? binding.key() : "#"), false);
    }

    /** The topics that a binding's key stands for in an exchange that is mounted. */
    public static TopicFilter filterOf(String mount, String key) {
        List<TopicFilter.Level> levels = new ArrayList<>(
                mount.isEmpty()
                        ? List.of()
                        : TopicFilter.exactly(Topic.of(mount)).levels());
        for (String word : key.split("\\.", -1)) {
            levels.add(
                    word.equals("*") || word.equals("#")
                            ? TopicFilter.Level.parse(word)
                            : TopicFilter.Level.literal(word.replace('/', '.')));
        }
        return TopicFilter.of(levels);
    }
}
