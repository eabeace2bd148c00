package io.crossdock.core.security;

import io.crossdock.api.Address;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.definitions.NamePattern;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a logged-in user may do: anything that no rule of {@code security.deny} forbids. Immutable. */
public final class Permissions {
    /** The broker itself, which no login yields. */
    public static final String SYSTEM = "$system";

    private static final Pattern RULE = Pattern.compile("(send|receive|manage) +(topic|queue|log|space)://(.+)");

    private record Rule(
            Action action,
            Predicate<Address> covers,
            @Nullable TopicFilter topics) {}

    private final List<Rule> denied;

    public Permissions(List<String> denied) {
        this.denied = denied.stream().map(Permissions::parse).toList();
    }

    private static Rule parse(String text) {
        Matcher rule = RULE.matcher(text);
        if (!rule.matches()) {
            throw Refusal.invalid("security.deny: " + Text.quote(text)
                    + " must look like 'receive topic://a/#' or 'send queue://b*'");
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
            default -> Address.Space.class;
        };
        NamePattern names = new NamePattern(rule.group(3));
        return new Rule(action, address -> kind.isInstance(address) && names.matches(address.name()), null);
    }

    public boolean allows(String user, Action action, Address address) {
        for (int i = 0; i < denied.size(); i++) {
            if (denied.get(i).action() == action && denied.get(i).covers().test(address)) {
                return user.equals(SYSTEM);
            }
        }
        return true;
    }

    public void check(String user, Action action, Address address) {
        if (!allows(user, action, address)) {
            throw forbidden(user, action, address.toString());
        }
    }

    /** A wider filter is accepted, but is no way round: {@link #isReceivable} keeps denied topics from it. */
    public void checkSubscribe(String user, TopicFilter filter) {
        if (denied.isEmpty() || user.equals(SYSTEM)) {
            return;
        }
        if (!filter.hasWildcards()) {
            String name = filter.levels().stream().map(TopicFilter.Level::text).collect(Collectors.joining("/"));
            check(user, Action.RECEIVE, Topic.of(name));
        }
        for (Rule rule : denied) {
            if (rule.action() == Action.RECEIVE
                    && rule.topics() != null
                    && rule.topics().levels().equals(filter.levels())) {
                throw forbidden(user, Action.RECEIVE, "topic://" + filter);
            }
        }
    }

    public boolean isReceivable(Topic topic) {
        return allows(Logins.ANONYMOUS, Action.RECEIVE, topic);
    }

    private static Refusal forbidden(String user, Action action, String address) {
        return new Refusal(
                Reason.FORBIDDEN,
                "the user " + Text.quote(user) + " may not " + action.word() + " on " + Text.quote(address));
    }
}
