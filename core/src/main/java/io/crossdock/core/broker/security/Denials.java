package io.crossdock.core.broker.security;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.TypedNames;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.NamePattern;
import io.crossdock.core.engine.catalog.Share;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What holds for every user whatever its roles: {@code security.deny}, that only the broker publishes under
 * {@code $SYS}, and that a borrowed queue or log allows only what its share lends. */
final class Denials {
    static final Denials NONE = new Denials(List.of(), false, null);

    private static final Pattern RULE =
            Pattern.compile("(send|receive|manage) +(topic|queue|log|space|exchange)://(.+)");

    private record Rule(
            Action action,
            Predicate<Address> covers,
            @Nullable TopicFilter topics) {}

    private final List<Rule> rules;

    private final boolean guardsSystemTopics;

    private final @Nullable Catalog namespace;

    Denials(List<String> rules) {
        this(rules.stream().map(Denials::parse).toList(), true, null);
    }

    private Denials(List<Rule> rules, boolean guardsSystemTopics, @Nullable Catalog namespace) {
        this.guardsSystemTopics = guardsSystemTopics;
        this.rules = rules;
        this.namespace = namespace;
    }

    Denials in(Catalog catalog) {
        return new Denials(rules, guardsSystemTopics, catalog);
    }

    /** The share that lends this queue or log for other things than this, or null. */
    @Nullable
    Share notLent(Action action, Address address) {
        Share loan = namespace == null ? null : namespace.loan(address);
        return loan == null || loan.lends(action.word()) ? null : loan;
    }

    private static Rule parse(String text) {
        Matcher rule = RULE.matcher(text);
        if (!rule.matches()) {
            throw Refusal.invalid("security.deny: " + Text.quote(text)
                    + " must look like 'receive topic://a/#' or 'send queue://b*'");
        }
        try {
            TypedNames.checkAddress(rule.group(2) + "://" + rule.group(3));
        } catch (Refusal slip) {
            throw slip.within("security.deny");
        }
        Action action = Action.valueOf(rule.group(1).toUpperCase(Locale.ROOT));
        if (rule.group(2).equals("topic")) {
            TopicFilter filter =
                    new TopicFilter(TopicFilter.parse(rule.group(3)).levels(), true);
            return new Rule(action, address -> address instanceof Topic topic && filter.matches(topic), filter);
        }
        Class<?> kind = switch (rule.group(2)) {
            case "queue" -> Address.Queue.class;
            case "log" -> Address.Log.class;
            default -> Address.Exchange.class;
        };
        NamePattern names = new NamePattern(rule.group(3));
        return new Rule(action, address -> kind.isInstance(address) && names.matches(address.name()), null);
    }

    boolean forbid(Action action, Address address) {
        if (guardsSystemTopics && action == Action.SEND && address instanceof Topic topic && topic.isSystem()) {
            return true;
        }
        for (int i = 0; i < rules.size(); i++) {
            if (rules.get(i).action() == action && rules.get(i).covers().test(address)) {
                return true;
            }
        }
        return notLent(action, address) != null;
    }

    /** A wider filter is allowed, since the router keeps the denied topics from it. */
    boolean forbid(TopicFilter filter) {
        if (rules.isEmpty()) {
            return false;
        }
        if (!filter.hasWildcards()) {
            return forbid(
                    Action.RECEIVE,
                    Topic.of(filter.levels().stream()
                            .map(TopicFilter.Level::text)
                            .collect(Collectors.joining("/"))));
        }
        return rules.stream()
                .anyMatch(rule -> rule.action() == Action.RECEIVE
                        && rule.topics() != null
                        && rule.topics().levels().equals(filter.levels()));
    }
}
