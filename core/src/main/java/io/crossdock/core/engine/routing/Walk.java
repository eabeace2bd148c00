package io.crossdock.core.engine.routing;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One publish's way through the exchanges and the topic tree, each of which it visits once. Runs under the router's lock. */
final class Walk {
    /** Stands for a binding of an exchange, which has neither filter nor selector. */
    private static final Subscription BOUND = Subscription.of(TopicFilter.parse("#"));

    private record Visit(ExchangeIndex exchange, List<String> keys) {}

    final List<Binding> found = new ArrayList<>();

    /** What the message was sent to by name: a topic, or queues and logs. */
    final List<Address> named = new ArrayList<>(1);

    /** Whether another message with this address might go elsewhere. */
    boolean readsHeaders;

    private final ExchangeGraph graph;
    private final Function<Topic, List<Binding>> tree;
    private final Predicate<Topic> receivable;
    private final Guard guard;
    private final @Nullable Message message;
    private final Set<String> visited = new HashSet<>();
    private final ArrayDeque<Visit> pending = new ArrayDeque<>();
    private boolean visitedTree;

    Walk(
            ExchangeGraph graph,
            Function<Topic, List<Binding>> tree,
            Predicate<Topic> receivable,
            Guard guard,
            @Nullable Message message) {
        this.guard = guard;
        this.graph = graph;
        this.tree = tree;
        this.receivable = receivable;
        this.message = message;
    }

    void from(Address start) {
        if (start instanceof Address.Exchange exchange) {
            enter(exchange.name(), exchange.keys());
        } else {
            visitTree((Topic) start);
        }
        for (Visit visit = pending.poll(); visit != null; visit = pending.poll()) {
            visit(visit.exchange(), visit.keys());
        }
    }

    private void enter(String name, List<String> keys) {
        ExchangeIndex exchange = graph.exchanges.get(name);
        if (exchange != null && visited.add(name)) {
            pending.add(new Visit(exchange, keys));
        }
    }

    private void visit(ExchangeIndex exchange, List<String> keys) {
        ExchangeSpec spec = exchange.spec;
        if (spec.matching() == ExchangeSpec.Matching.NAME) {
            keys.forEach(key -> reachByName(Objects.requireNonNullElse(spec.prefix(), "") + key));
            return;
        }
        boolean matched = false;
        Topic topic = topicOf(spec.mount(), keys.get(0));
        if (topic != null) {
            if (!visitedTree) {
                named.add(0, topic);
                matched = visitTree(topic);
            }
            if (!receivable.test(topic)) {
                return;
            }
        }
        readsHeaders |= spec.readsMessages();
        for (ExchangeBinding binding : exchange.match(keys, message)) {
            if (!passes(binding, spec, keys)) {
                continue;
            }
            matched = true;
            if (binding.destination() instanceof Address.Exchange next) {
                enter(next.name(), keys);
            } else {
                reach(binding.destination());
            }
        }
        if (!matched && spec.alternate() != null) {
            enter(spec.alternate(), keys);
        }
    }

    private boolean passes(ExchangeBinding binding, ExchangeSpec source, List<String> keys) {
        for (String key : keys) {
            Topic topic = topicOf(source.mount(), key);
            if (guard.passes(binding, topic != null ? topic : Address.Exchange.named(source.name()))) {
                return true;
            }
        }
        return false;
    }

    private boolean visitTree(Topic topic) {
        visitedTree = true;
        if (!receivable.test(topic)) {
            return false;
        }
        for (ExchangeIndex exchange : graph.mounted.values()) {
            String key = Address.Exchange.keyBelow(requireNonNull(exchange.spec.mount()), topic);
            // An application that binds # does not expect the broker's own events.
            if (key != null && !topic.isSystem()) {
                enter(exchange.spec.name(), List.of(key));
            }
        }
        return found.addAll(tree.apply(topic));
    }

    private static @Nullable Topic topicOf(@Nullable String mount, String key) {
        if (mount == null || (mount.isEmpty() && key.isEmpty())) {
            return null;
        }
        return Topic.of(mount + (mount.isEmpty() || key.isEmpty() ? "" : "/") + Address.Exchange.respell(key));
    }

    private void reachByName(String name) {
        if (!name.isEmpty() && reach(new Address.Queue(name))) {
            named.add(new Address.Queue(name));
        } else if (Address.Log.isLegal(name) && reach(new Address.Log(name))) {
            named.add(new Address.Log(name));
        }
    }

    private boolean reach(Address address) {
        Destination destination = graph.destinations.get(address);
        if (destination == null && address instanceof Address.Queue) {
            destination = graph.generated.apply(address.name());
        }
        return destination != null && found.add(new Binding(destination, BOUND, ""));
    }
}
