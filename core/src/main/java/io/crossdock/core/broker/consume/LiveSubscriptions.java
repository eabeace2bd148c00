package io.crossdock.core.broker.consume;

import io.crossdock.api.Address;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Subscription;
import io.crossdock.core.broker.publish.OwnersGuard;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.DefinitionWeights;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.memory.OutputShare;
import io.crossdock.core.engine.routing.Binding;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A live subscriber. While retained messages are being replayed, live ones wait behind them, up to a bound. A retained
 * message is left out if a newer one for its topic has come live.
 */
public final class LiveSubscriptions implements LiveSubscriber, OwnersGuard.Subscriber, ClientSession.Resource {
    private static final long MAX_HELD_BYTES = 1 << 20;
    private static final int OVERHEAD_BYTES = 256;
    private static final int MAX_SUPERSEDED_TOPICS = 100_000;

    private record Held(Message message, List<Subscription> matched, Memory.Charge charge) {}

    private static final class Replaying {
        final ArrayDeque<Held> held = new ArrayDeque<>();
        final Set<Address> superseded = new HashSet<>();
        long heldBytes;
        int replays;
    }

    private final Routing routing;
    private final RetainedReplay retained;
    private final ClientSession session;
    private final Sink sink;
    private final OutputShare output;
    private Map<String, Binding> bindings = Map.of();
    private @Nullable Replaying replaying;
    private @Nullable Promise<Void> resumed;
    private boolean closed;
    private volatile boolean wide;

    public LiveSubscriptions(Routing routing, RetainedReplay retained, ClientSession session, Sink sink) {
        this.routing = routing;
        this.retained = retained;
        this.session = session;
        this.sink = sink;
        output = session.account().output();
    }

    @Override
    public Loop loop() {
        return session.loop();
    }

    @Override
    public boolean isBehind() {
        return output.isBehind();
    }

    @Override
    public void hurry() {
        output.giveWayIfStalled();
    }

    @Override
    public boolean subscribe(Subscription subscription) {
        session.subscriptionChecks().subscription(subscription);
        if (closed) {
            throw Refusal.gone("the subscriber has closed");
        }
        wide = wide || (session.widerFilters && !session.rights().covers(subscription.filter()));
        Binding binding = new Binding(this, subscription, session.client().protocol());
        Binding replaced = bindings.get(subscription.id());
        if (replaced == null) {
            session.subscriptionChecks().oneMore();
        }
        session.host()
                .definitionMemory()
                .take("subscription", heapBytes(binding) - (replaced == null ? 0 : heapBytes(replaced)));
        // Most subscribers have one subscription, for which an immutable map is far smaller.
        if (bindings.isEmpty()) {
            bindings = Map.of(subscription.id(), binding);
        } else {
            changeable().put(subscription.id(), binding);
        }
        routing.changeLive(replaced == null ? List.of() : List.of(replaced), List.of(binding));
        return replaced == null;
    }

    @Override
    public Future<Void> established() {
        return routing.subscribed(loop());
    }

    @Override
    public boolean unsubscribe(String id) {
        Binding removed = changeable().remove(id);
        if (removed != null) {
            routing.changeLive(List.of(removed), List.of());
            session.host().definitionMemory().add(-heapBytes(removed));
        }
        return removed != null;
    }

    @Override
    public boolean isWide() {
        return wide;
    }

    @Override
    public Owner owner() {
        return session.owner();
    }

    private static long heapBytes(Binding binding) {
        return DefinitionWeights.of(binding.subscription());
    }

    @Override
    public List<Subscription> subscriptions() {
        return bindings.values().stream().map(Binding::subscription).toList();
    }

    @Override
    public int subscriptionCount() {
        return bindings.size();
    }

    private Map<String, Binding> changeable() {
        bindings = bindings instanceof HashMap ? bindings : new HashMap<>(bindings);
        return bindings;
    }

    @Override
    public void deliver(Message message, List<Subscription> matched) {
        session.traffic.delivered++;
        if (session.isWatched()) {
            session.noteDelivered(null, message, "by " + matched.get(0).filter());
        }
        if (message.trace() != null && session.spans().isOn()) {
            session.spans().deliveredLive(session::party, message);
        }
        Replaying replay = replaying;
        if (replay == null) {
            if (!closed) {
                sink.deliver(message, matched);
            }
            return;
        }
        replay.held.add(new Held(message, matched, output.hold(message, message.sizeBytes())));
        replay.heldBytes += message.sizeBytes() + OVERHEAD_BYTES;
        if (message.retain()) {
            supersede(replay, message);
        }
        if (replay.heldBytes > MAX_HELD_BYTES || !output.hasRoom()) {
            replay.held.forEach(held -> supersede(replay, held.message()));
            flush(replay);
        }
    }

    private static void supersede(Replaying replay, Message message) {
        if (replay.superseded.size() <= MAX_SUPERSEDED_TOPICS) {
            replay.superseded.add(message.address());
        }
    }

    private void flush(Replaying replay) {
        replay.heldBytes = 0;
        for (Held held = replay.held.poll(); held != null; held = replay.held.poll()) {
            held.charge().release();
            if (!closed) {
                sink.deliver(held.message(), held.matched());
            }
        }
    }

    @Override
    public Future<Void> replayRetained(Subscription subscription) {
        Replaying replay = replaying != null ? replaying : new Replaying();
        replaying = replay;
        replay.replays++;
        List<Subscription> matched = List.of(subscription);
        return retained.run(loop(), output, subscription, List.of(owner()), page -> {
                    // Past the bound, stale retained messages can no longer be told from current ones, so the replay
                    // stops.
                    boolean wanted = bindings.containsKey(subscription.id())
                            && replay.superseded.size() <= MAX_SUPERSEDED_TOPICS;
                    for (Message message : page) {
                        if (wanted && !closed && !replay.superseded.contains(message.address())) {
                            sink.deliver(message, matched);
                        }
                    }
                    return resumed == null || page.isEmpty()
                            ? Future.succeededFuture(wanted)
                            : resumed.future().map(wanted);
                })
                .andThen(done -> {
                    if (--replay.replays == 0) {
                        flush(replay);
                        replaying = null;
                    }
                });
    }

    @Override
    public void pauseReplay(boolean paused) {
        Promise<Void> waiting = resumed;
        if (paused && waiting == null && !closed) {
            resumed = Promise.promise();
        } else if (!paused && waiting != null) {
            resumed = null;
            waiting.complete();
        }
    }

    @Override
    public void close() {
        closed = true;
        routing.changeLive(bindings.values(), List.of());
        long heldBytes = bindings.values().stream()
                .mapToLong(LiveSubscriptions::heapBytes)
                .sum();
        session.host().definitionMemory().add(-heldBytes);
        bindings = Map.of();
        session.forget(this);
        pauseReplay(false);
    }

    @Override
    public Future<Void> release() {
        close();
        return Future.succeededFuture();
    }
}
