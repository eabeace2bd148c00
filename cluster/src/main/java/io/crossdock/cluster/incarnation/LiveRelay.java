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
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Live subscriptions across nodes. Each node announces its filters, and the others route to it as to one subscriber.
 * The receiving node then matches each message again. Any thread may use it.
 */
final class LiveRelay {
    /** Stands for another incarnation in this node's router. */
    private final class Remote implements Destination.Peer {
        final long incarnation;
        final Map<Packet.Interest, Binding> bindings = new HashMap<>();

        Remote(long incarnation) {
            this.incarnation = incarnation;
        }

        Binding bind(Packet.Interest interest) {
            Subscription subscription = new Subscription("", interest.filter(), interest.selector(), null, 0);
            return bindings.computeIfAbsent(interest, unused -> new Binding(this, subscription, ""));
        }

        @Override
        public void forward(Message message, Loop from) {
            int index = loops.indexOf(from);
            outflows.get(index).unconfirmed.add(incarnation);
            links.send(incarnation, new Packet.Live(index, message));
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
    private final Router router;
    private final List<Outflow> outflows;
    private final Map<Packet.Interest, Integer> own = new HashMap<>();
    private final Map<Long, Remote> remotes = new HashMap<>();

    LiveRelay(List<? extends TurnLoop> loops, Links links, Router router) {
        this.loops = loops;
        this.links = links;
        this.router = router;
        outflows = Stream.generate(Outflow::new).limit(loops.size()).toList();
    }

    synchronized void changed(Collection<Binding> removed, Collection<Binding> added) {
        List<Packet.Interest> begun = new ArrayList<>();
        List<Packet.Interest> ended = new ArrayList<>();
        for (Binding binding : added) {
            if (own.merge(interest(binding), 1, Integer::sum) == 1) {
                begun.add(interest(binding));
            }
        }
        for (Binding binding : removed) {
            if (own.computeIfPresent(interest(binding), (same, count) -> count == 1 ? null : count - 1) == null) {
                ended.add(interest(binding));
            }
        }
        if (!begun.isEmpty() || !ended.isEmpty()) {
            links.sendToOthers(new Packet.Interests(ended, begun));
        }
    }

    private static Packet.Interest interest(Binding binding) {
        return new Packet.Interest(
                binding.subscription().filter(), binding.subscription().selector());
    }

    /** Opens the channel under this lock, so that no change is lost between the first list of filters and the updates. */
    synchronized void addPeer(ClusterMetadata.Member other, List<Packet> news) {
        remotes.put(other.incarnation(), new Remote(other.incarnation()));
        links.open(other, channel -> {
            channel.send(new Packet.Interests(List.of(), List.copyOf(own.keySet())));
            news.forEach(channel::send);
        });
    }

    synchronized void removePeer(long incarnation) {
        Remote remote = remotes.remove(incarnation);
        if (remote != null) {
            router.replace(remote.bindings.values(), List.of());
        }
    }

    synchronized void heard(long from, Packet.Interests change) {
        Remote remote = remotes.get(from);
        if (remote != null) {
            List<Binding> removed = change.removed().stream()
                    .map(remote.bindings::remove)
                    .filter(Objects::nonNull)
                    .toList();
            router.replace(removed, change.added().stream().map(remote::bind).toList());
        }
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
