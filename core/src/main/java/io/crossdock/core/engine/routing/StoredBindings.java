package io.crossdock.core.engine.routing;

import io.crossdock.api.HomeTopic;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.ShardInterests;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;

/** Keeps the router in step with the subscriptions of queues and logs. Owned by the definitions loop. */
public final class StoredBindings {
    /** The id of a log's subscription to its home topic. No other has it, since a filter cannot be empty. */
    static final String HOME = "";

    private final Router router;
    private final Map<Long, List<Binding>> byId = new HashMap<>();

    private final Map<Integer, Map<List<Object>, Binding>> byShard = new HashMap<>();

    public StoredBindings(Router router) {
        this.router = router;
    }

    public void set(QueueDefinition queue) {
        Destination destination = new Destination.ToQueue(queue.id(), queue.shard());
        List<Binding> removed = new ArrayList<>(byId.getOrDefault(queue.id(), List.of()));
        Set<Subscription> missing = Collections.newSetFromMap(new IdentityHashMap<>());
        missing.addAll(queue.spec().subscriptions());
        List<Binding> all = new ArrayList<>();
        // Keeps the unchanged bindings, since a session may hold thousands and changes one at a time.
        removed.removeIf(binding -> queue.owner().equals(binding.owner)
                && destination.equals(binding.destination)
                && missing.remove(binding.subscription())
                && all.add(binding));
        List<Binding> added = bind(
                destination,
                queue.spec().subscriptions().stream().filter(missing::contains).toList(),
                queue.owner());
        all.addAll(added);
        byId.put(queue.id(), all);
        router.replace(removed, added);
    }

    public void set(LogDefinition log) {
        List<Subscription> subscriptions = new ArrayList<>(log.spec().subscriptions());
        if (HomeTopic.captures(log.spec())) {
            subscriptions.add(new Subscription(HOME, TopicFilter.exactly(HomeTopic.of(log.name())), null, null, 0));
        }
        List<Binding> added =
                bind(new Destination.ToLog(log), log.spec().isMirror() ? List.of() : subscriptions, log.owner());
        router.replace(Objects.requireNonNullElse(byId.put(log.id(), added), List.of()), added);
    }

    /** Changes the router in one step. It keeps the bindings that are the same, so that the routes through them stay cached. */
    public void set(long namespace, Collection<ShardInterests> shards, long epoch) {
        List<Binding> removed = new ArrayList<>();
        List<Binding> added = new ArrayList<>();
        for (ShardInterests interests : shards) {
            Map<List<Object>, Binding> old = byShard.getOrDefault(interests.shard(), new HashMap<>());
            Map<List<Object>, Binding> all = new LinkedHashMap<>();
            BiConsumer<Destination, Subscription> bind =
                    (destination, subscription) -> all.computeIfAbsent(List.of(destination, subscription), key -> {
                        Binding binding = old.remove(key);
                        if (binding == null) {
                            binding = new Binding(destination, subscription, "");
                            added.add(binding);
                        }
                        return binding;
                    });
            interests
                    .wanted()
                    .forEach(each -> bind.accept(
                            new Destination.ToResidents(namespace, interests.shard(), each.crowd(), epoch),
                            Subscription.of(each.filter())));
            interests
                    .full()
                    .forEach(queue -> queue.subscriptions()
                            .forEach(each -> bind.accept(new Destination.FullResident(queue.queueId()), each)));
            byShard.put(interests.shard(), all);
            removed.addAll(old.values());
        }
        router.replace(removed, added);
    }

    public void remove(long id) {
        router.replace(Objects.requireNonNullElse(byId.remove(id), List.of()), List.of());
    }

    private static List<Binding> bind(Destination destination, List<Subscription> subscriptions, Owner owner) {
        return subscriptions.stream()
                .map(subscription -> new Binding(destination, subscription, owner.protocol(), owner))
                .toList();
    }
}
