package io.crossdock.core.broker.security;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Grant;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.NameRights;
import java.util.stream.Collectors;

/** Reads a role's {@link NameRights} as rights on our own kinds of address, so that they hold on every protocol. */
record NameGrants(NameRights rights) {
    /** The keys of an exchange are checked apart, since only some callers have one. */
    boolean matches(Action action, Grant.Kind kind, String name, Grant.Holder holder) {
        if (name.startsWith("$")) {
            return false;
        }
        return switch (kind) {
            case TOPIC ->
                action == Action.SEND
                        ? rights.write().finds(NameRights.TOPICS)
                                && rights.allowsPublishKey(NameRights.TOPICS, Address.Exchange.respell(name), holder)
                        : action == Action.RECEIVE && readsTopics();
            case QUEUE, LOG, EXCHANGE ->
                switch (action) {
                    case MANAGE -> rights.configure().finds(name);
                    case RECEIVE -> rights.read().finds(name);
                    case SEND -> rights.write().finds(kind == Grant.Kind.EXCHANGE ? name : ExchangeSpec.BY_NAME);
                };
            case GROUP, TRANSACTION -> false;
        };
    }

    /** Topics are read through a binding, so a user who can bind nothing gets none. */
    boolean grantsAny(Action action, Grant.Kind kind) {
        return switch (action) {
            case SEND -> !rights.write().findsNone();
            case RECEIVE ->
                kind == Grant.Kind.TOPIC ? readsTopics() : !rights.read().findsNone();
            case MANAGE -> !rights.configure().findsNone();
        };
    }

    private boolean readsTopics() {
        return rights.read().finds(NameRights.TOPICS) && !rights.write().findsNone();
    }

    boolean allows(Action action, Address address, Grant.Holder holder) {
        return matches(action, Grant.Kind.of(address), address.name(), holder)
                && !(action == Action.SEND
                        && address instanceof Address.Exchange sent
                        && rights.routingKeys().containsKey(sent.name())
                        && !sent.keys().stream().allMatch(key -> rights.allowsPublishKey(sent.name(), key, holder)));
    }

    boolean mayBindFrom(String exchange, String key, Grant.Holder holder) {
        return matches(Action.RECEIVE, Grant.Kind.EXCHANGE, exchange, holder)
                && rights.allowsBindingKey(exchange, key, holder);
    }

    /** A subscription is a binding from the exchange of the topics. */
    boolean covers(TopicFilter filter, Grant.Holder holder) {
        String key = filter.levels().stream()
                .map(level -> switch (level.kind()) {
                    case LITERAL -> Address.Exchange.respell(level.text());
                    case ONE -> "*";
                    case ZERO_OR_MORE -> "#";
                    case ONE_OR_MORE -> "*.#";
                })
                .collect(Collectors.joining("."));
        return !key.startsWith("$") && readsTopics() && rights.allowsBindingKey(NameRights.TOPICS, key, holder);
    }
}
