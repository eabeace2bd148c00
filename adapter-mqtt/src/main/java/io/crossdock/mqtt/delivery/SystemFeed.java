package io.crossdock.mqtt.delivery;

import io.crossdock.api.Content;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.Violation;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sends {@link SystemFigures} to one client: all that match a new filter, as if retained, and later those that change. Owned by its loop. */
public final class SystemFeed {
    private final Peer peer;
    private final Outbox outbox;
    private final SystemFigures figures;
    private final Loop loop;
    private final Map<String, Subscription> subscriptions = new HashMap<>();
    private Map<String, String> sent = Map.of();
    private Loop.@Nullable Timer timer;

    public SystemFeed(Peer peer, Outbox outbox, SystemFigures figures) {
        this.peer = peer;
        this.outbox = outbox;
        this.figures = figures;
        loop = peer.connection().loop();
    }

    public static boolean isMeant(String filter) {
        return filter.startsWith("$SYS/");
    }

    /** Call it once the filter has been answered. The user's rights are checked for each topic. */
    public void subscribe(Packet.Filter filter, long id) {
        if (figures.intervalMillis == 0
                || subscriptions.size() >= peer.options().maxQueueSubscriptions()) {
            return;
        }
        Subscription subscription;
        try {
            subscription = new Subscription(
                    filter.text(), TopicNames.filter(filter.text()), null, null, SubscriptionTags.of(0, false, id));
        } catch (Violation refusedAlready) {
            return;
        }
        if (filter.retainHandling().sendsRetained(subscriptions.put(filter.text(), subscription) == null)) {
            figures.read(loop).onSuccess(now -> {
                now.forEach((topic, value) -> send(topic, value, List.of(subscription), true));
                sent = sent.isEmpty() ? now : sent;
            });
        }
        schedule();
    }

    /** Goes on with a subscription that a persistent session has kept. */
    public void resume(Subscription stored) {
        if (figures.intervalMillis > 0 && subscriptions.size() < peer.options().maxQueueSubscriptions()) {
            subscriptions.put(stored.id(), stored);
            schedule();
        }
    }

    public void unsubscribe(List<String> filters) {
        filters.forEach(subscriptions::remove);
    }

    private void schedule() {
        if (timer == null && !subscriptions.isEmpty()) {
            timer = loop.schedule(
                    figures.intervalMillis,
                    () -> figures.read(loop).otherwise(sent).onSuccess(now -> {
                        now.forEach((topic, value) -> {
                            if (!value.equals(sent.get(topic))) {
                                send(topic, value, subscriptions.values(), false);
                            }
                        });
                        sent = now;
                        timer = null;
                        schedule();
                    }));
        }
    }

    private void send(String name, String value, Collection<Subscription> among, boolean replayed) {
        Topic topic = Topic.of(name);
        List<Subscription> matched = among.stream()
                .filter(each ->
                        subscriptions.containsKey(each.id()) && each.filter().matches(topic))
                .toList();
        if (!matched.isEmpty()
                && !outbox.isPaused()
                && AdminSession.of(peer.session()).users().mayReceive(topic)) {
            outbox.deliver(
                    Message.to(topic, Content.text(value))
                            .qos(0)
                            .replayed(replayed)
                            .build(),
                    matched);
        }
    }

    public void close() {
        subscriptions.clear();
        if (timer != null) {
            timer.cancel();
        }
    }
}
