package io.crossdock.cluster.incarnation;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.routing.Binding;
import io.crossdock.core.engine.routing.Destination;
import io.crossdock.core.engine.routing.Router;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Live subscriptions across nodes. Each node announces its filters, and the others route to it as to one subscriber.
 * The receiving node then matches each message again. Any thread may use it.
 */
final class LiveRelay {
    /** Stands for another incarnation in one namespace's router. */
    private record Remote(LiveRelay relay, long incarnation, long namespace) implements Destination.Peer {
        @Override
        public void forward(Message message, Loop from) {
            int index = relay.loops.indexOf(from);
            relay.outflows.get(index).unconfirmed.add(incarnation);
            relay.links.send(incarnation, new Packet.Live(index, message, namespace));
        }
    }

    /** The incarnations that have yet to confirm one loop's messages. Owned by that loop. */
    private static final class Outflow {
        final Set<Long> unconfirmed = new HashSet<>();
        final Map<Long, Future<?>> confirming = new HashMap<>();

        @Nullable
        Promise<Void> next;
    }

    private final List<? extends TurnLoop> loops;
    private final Links links;
    private final Map<Long, Router> routers = new HashMap<>();
    private final List<Outflow> outflows;
    private final Map<Packet.Interest, Integer> own = new HashMap<>();
    private final Map<Long, Map<Packet.Interest, Binding>> remotes = new HashMap<>();

    LiveRelay(List<? extends TurnLoop> loops, Links links) {
        this.loops = loops;
        this.links = links;

        outflows = Stream.generate(Outflow::new).limit(loops.size()).toList();
    }

    /** Another node may have subscribers in a new namespace before this one has heard of it. */
    synchronized void serves(long namespace, @Nullable Router router) {
        routers.compute(namespace, (same, old) -> router);
        if (router != null) {
            remotes.values()
                    .forEach(bindings -> bindings.forEach((interest, binding) -> {
                        if (interest.namespace() == namespace) {
                            router.replace(List.of(), List.of(binding));
                        }
                    }));
        }
    }

    synchronized void changed(long namespace, Collection<Binding> removed, Collection<Binding> added) {
        List<Packet.Interest> begun = new ArrayList<>();
        List<Packet.Interest> ended = new ArrayList<>();
        for (Binding binding : added) {
            if (own.merge(interest(namespace, binding), 1, Integer::sum) == 1) {
                begun.add(interest(namespace, binding));
            }
        }
        for (Binding binding : removed) {
            if (own.computeIfPresent(interest(namespace, binding), (same, count) -> count == 1 ? null : count - 1)
                    == null) {
                ended.add(interest(namespace, binding));
            }
        }
        if (!begun.isEmpty() || !ended.isEmpty()) {
            links.sendToOthers(new Packet.Interests(ended, begun));
        }
    }

    private static Packet.Interest interest(long namespace, Binding binding) {
        return new Packet.Interest(
                binding.subscription().filter(), binding.subscription().selector(), namespace);
    }

    /** Opens the channel under this lock, so that no change is lost between the first list of filters and the updates. */
    synchronized void addPeer(ClusterMetadata.Member other, List<Packet> news) {
        remotes.put(other.incarnation(), new HashMap<>());
        links.open(other, channel -> {
            channel.send(new Packet.Interests(List.of(), List.copyOf(own.keySet())));
            news.forEach(channel::send);
        });
    }

    synchronized void removePeer(long incarnation) {
        Set<Packet.Interest> all = remotes.getOrDefault(incarnation, Map.of()).keySet();
        heard(incarnation, new Packet.Interests(List.copyOf(all), List.of()));
        remotes.remove(incarnation);
    }

    synchronized void heard(long from, Packet.Interests change) {
        Map<Packet.Interest, Binding> bindings = remotes.get(from);
        if (bindings == null) {
            return;
        }
        Map<Long, List<Binding>> removed = new HashMap<>();
        Map<Long, List<Binding>> added = new HashMap<>();
        for (Packet.Interest interest : change.removed()) {
            Stream.ofNullable(bindings.remove(interest)).forEach(listOf(removed, interest)::add);
        }
        for (Packet.Interest interest : change.added()) {
            Subscription subscription = new Subscription("", interest.filter(), interest.selector(), null, 0);
            Binding binding = new Binding(new Remote(this, from, interest.namespace()), subscription, "");
            bindings.put(interest, binding);
            listOf(added, interest).add(binding);
        }
        Stream.concat(removed.keySet().stream(), added.keySet().stream())
                .distinct()
                .forEach(namespace -> Optional.ofNullable(routers.get(namespace))
                        .ifPresent(router -> router.replace(
                                removed.getOrDefault(namespace, List.of()), added.getOrDefault(namespace, List.of()))));
    }

    private static List<Binding> listOf(Map<Long, List<Binding>> byNamespace, Packet.Interest interest) {
        return byNamespace.computeIfAbsent(interest.namespace(), unused -> new ArrayList<>());
    }

    /** Completes once the other nodes have delivered what this loop sent. All callers in a turn share one round trip. */
    Future<Void> delivered(Loop from) {
        int index = loops.indexOf(from);
        Outflow flow = outflows.get(index);
        if (flow.next == null) {
            Promise<Void> confirmed = Promise.promise();
            flow.next = confirmed;
            loops.get(index).afterTurn(() -> {
                flow.next = null;
                flow.unconfirmed.forEach(
                        to -> flow.confirming.put(to, links.call(from, to, 0, new Packet.CatchUp(false))));
                flow.unconfirmed.clear();
                flow.confirming.values().removeIf(Future::isComplete);
                Future.join(List.copyOf(flow.confirming.values()))
                        .<Void>mapEmpty()
                        .onComplete(confirmed);
            });
        }
        return flow.next.future();
    }
}
