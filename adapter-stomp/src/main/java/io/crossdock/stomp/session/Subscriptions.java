package io.crossdock.stomp.session;

import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.kit.JmsSubscription;
import io.crossdock.stomp.codec.Frame;
import io.crossdock.stomp.codec.Version;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One connection's subscriptions. A message's id is the number of its subscription and its own number in that. */
final class Subscriptions {
    private static final Pattern MESSAGE_ID = Pattern.compile("m-\\w+-(\\d{1,18})-\\d{1,18}");

    private final Peer peer;
    private final Addresses addresses;
    private final Sources sources;

    /** Keeps the ids of one connection apart from another's, for clients that drop an id that they have seen. */
    private final String prefix =
            "m-" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + "-";

    private final Map<String, StompSubscription> byId = new HashMap<>();
    private final Map<Long, StompSubscription> byNumber = new HashMap<>();

    /** The temporary destinations that are read, each with whether that is only because a request named it. */
    private final Map<String, Boolean> temporaries = new HashMap<>();

    private long made;

    Subscriptions(Peer peer, Addresses addresses) {
        this.peer = peer;
        this.addresses = addresses;
        sources = new Sources(peer, addresses);
    }

    Future<StompSubscription> add(Frame frame) {
        String destination = frame.required("destination");
        Future<?> replaced =
                temporaries.getOrDefault(destination, false) ? close(byId.get(destination), false) : Futures.done();
        if (destination.startsWith("/temp-")) {
            temporaries.put(destination, false);
        }
        return replaced.compose(gone -> open(frame));
    }

    private Future<StompSubscription> open(Frame frame) {
        String id = peer.out().version() == Version.V1_0 ? frame.required("id", "destination") : frame.required("id");
        if (byId.containsKey(id)) {
            throw Refusal.conflict("there is a subscription with the id " + Text.quote(id) + " already");
        }
        StompSubscription subscription = new StompSubscription(peer, frame, id, ++made, prefix + made + "-");
        byId.put(id, subscription);
        byNumber.put(made, subscription);
        return addresses
                .prepare(frame)
                .compose(prepared -> sources.of(frame))
                .compose(subscription::open)
                .map(subscription);
    }

    /** RabbitMQ's clients get replies without subscribing, under the destination's name as the subscription's id. */
    Future<?> awaitReplies(String destination) {
        return temporaries.putIfAbsent(destination, true) != null
                ? Futures.done()
                : open(new Frame("SUBSCRIBE", Map.of("id", destination, "destination", destination), new byte[0]))
                        .onSuccess(StompSubscription::start);
    }

    /** Naming a durable subscription as SUBSCRIBE does deletes it, whether or not it is being read. */
    Future<?> remove(Frame frame) {
        JmsSubscription durable = sources.durable(frame);
        String id = durable == null ? frame.required("id", "destination") : frame.header("id", "destination");
        StompSubscription subscription = byId.get(id);
        if (subscription == null && durable == null) {
            throw Refusal.notFound("there is no such subscription");
        }
        return close(subscription, false).compose(closed -> durable == null ? Futures.done() : durable.leave(true));
    }

    private Future<Void> close(@Nullable StompSubscription subscription, boolean lost) {
        if (subscription == null) {
            return Futures.done();
        }
        byId.remove(subscription.id);
        byNumber.remove(subscription.number);
        return subscription.close(lost);
    }

    /** Null if it has ended since. */
    @Nullable
    StompSubscription holderOf(String messageId) {
        Matcher parts = MESSAGE_ID.matcher(messageId);
        if (!messageId.startsWith(prefix) || !parts.matches()) {
            throw Refusal.invalid("no message with the id " + Text.quote(messageId) + " was sent on this connection");
        }
        return byNumber.get(Long.valueOf(parts.group(1)));
    }

    static long numberIn(String messageId) {
        return Long.parseLong(messageId.substring(messageId.lastIndexOf('-') + 1));
    }

    void writable() {
        byId.values().forEach(StompSubscription::writable);
    }

    Future<Void> close(boolean lost) {
        return Futures.settled(List.copyOf(byId.values()).stream()
                .map(each -> close(each, lost))
                .toList());
    }
}
