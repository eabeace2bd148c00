package io.crossdock.mqtt.delivery;

import io.crossdock.api.Futures;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.PacketType;
import io.crossdock.mqtt.codec.PropertyId;
import io.crossdock.mqtt.codec.ReasonCode;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.store.FeedSubscription;
import io.crossdock.mqtt.store.StoredSession;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Everything that one session subscribes to, owned by its loop: topics, and a feed for each shared group, queue and log.
 * The connection hands it one SUBSCRIBE or UNSUBSCRIBE at a time.
 */
public final class Subscriptions {
    private static final Logger LOG = LoggerFactory.getLogger(Subscriptions.class);
    private static final String SELECTOR_PROPERTY = "selector";

    private final Peer peer;
    private final Outbox outbox;
    /** Immutable until the first is added, since most connections have none. */
    private Map<String, NamedFeed> feeds = Map.of();

    private @Nullable TopicSubscriptions topics;
    private Future<Void> change = Futures.done();
    private boolean closing;

    public Subscriptions(Peer peer, Outbox outbox) {
        this.peer = peer;
        this.outbox = outbox;
        outbox.onPause(this::passOnPause);
    }

    /** Makes the session persistent, with what an earlier connection left. Nothing is delivered before {@link #begin}. */
    public Future<Void> persist(StoredSession stored, QueueSpec spec) {
        SessionFeed queue = new SessionFeed(peer, outbox, stored);
        topics = queue;
        return queue.open(spec).compose(ignored -> Futures.inTurn(stored.feeds().iterator(), this::resume));
    }

    private Future<Void> resume(FeedSubscription subscription) {
        NamedFeed feed = NamedFeed.of(peer, outbox, subscription, true);
        changeableFeeds().put(subscription.text(), feed);
        return Futures.attempt(feed::open).recover(failure -> {
            if (Refusal.from(failure).reason() == Reason.UNAVAILABLE) {
                peer.disconnect(ReasonCode.SERVER_UNAVAILABLE, failure);
                return Futures.done();
            }
            LOG.warn(
                    "MQTT client {} lost its subscription to {}: {}",
                    Text.quote(peer.clientId()),
                    Text.quote(subscription.text()),
                    Violation.detail(failure));
            return removeFeed(subscription.text()).mapEmpty();
        });
    }

    public void begin() {
        if (topics instanceof SessionFeed queue) {
            queue.begin();
        }
        feeds.values().forEach(Feed::begin);
        outbox.hold(false);
    }

    public Future<Void> subscribe(Packet.Subscribe packet) {
        long id = packet.properties().number(PropertyId.SUBSCRIPTION_IDENTIFIER, 0);
        String given = packet.properties().userProperty(SELECTOR_PROPERTY);
        String selector = given == null || given.isBlank() ? null : given;
        outbox.hold(true);
        return answer(PacketType.SUBSCRIBE, packet.packetId(), packet.filters(), filter -> add(filter, id, selector))
                .onComplete(ignored -> outbox.hold(false));
    }

    public Future<Void> unsubscribe(Packet.Unsubscribe packet) {
        Function<String, Future<ReasonCode>> apply = filter ->
                remove(filter).map(existed -> existed ? ReasonCode.SUCCESS : ReasonCode.NO_SUBSCRIPTION_EXISTED);
        return answer(PacketType.UNSUBSCRIBE, packet.packetId(), packet.filters(), apply);
    }

    /** Applies the filters in order, and answers with a code for each and the reason for the first refusal. */
    private <T> Future<Void> answer(
            PacketType request, int packetId, List<T> filters, Function<T, Future<ReasonCode>> apply) {
        PacketType reply = request == PacketType.SUBSCRIBE ? PacketType.SUBACK : PacketType.UNSUBACK;
        List<ReasonCode> codes = new ArrayList<>(filters.size());
        List<String> reasons = new ArrayList<>(1);
        Function<Throwable, ReasonCode> refuse = failure -> {
            if (reasons.isEmpty()) {
                reasons.add(Violation.detail(failure));
            }
            return ReasonCode.of(failure, request);
        };
        Promise<Void> answered = Promise.promise();
        change = answered.future();
        Function<T, Future<?>> step = filter -> closing
                ? Futures.done()
                : Futures.attempt(() -> apply.apply(filter)).otherwise(refuse).map(codes::add);
        Futures.inTurn(filters.iterator(), step).onComplete(ignored -> {
            reply(reply, packetId, codes, reasons.isEmpty() ? null : reasons.get(0));
            change = Futures.done();
            answered.complete();
        });
        return answered.future();
    }

    private void reply(PacketType type, int packetId, List<ReasonCode> codes, @Nullable String reason) {
        if (reason != null && type == PacketType.UNSUBACK && !peer.encoder().isV5()) {
            // An MQTT 3 UNSUBACK can only say that it worked.
            peer.disconnect(ReasonCode.UNSPECIFIED_ERROR, reason);
        } else if (!closing) {
            peer.encoder().results(type, packetId, codes, reason);
        }
    }

    private Future<ReasonCode> add(Packet.Filter filter, long id, @Nullable String selector) {
        String text = filter.text();
        boolean isFeed = FeedSubscription.isFeed(text);
        int qos = isFeed ? Math.min(filter.qos(), NamedFeed.maxQos(text)) : filter.qos();
        long tag = SubscriptionTags.of(qos, filter.retainAsPublished(), id);
        if (selector != null) {
            peer.session().checkSelector(selector);
        }
        if (isFeed) {
            return addFeed(new FeedSubscription(text, tag, selector, null)).map(ReasonCode.granted(qos));
        }
        String exceptClient = filter.noLocal() ? peer.clientId() : null;
        Subscription subscription = new Subscription(text, TopicNames.filter(text), selector, exceptClient, tag);
        return topics().subscribe(subscription, filter.retainHandling()).map(ReasonCode.granted(qos));
    }

    /** Subscribing again changes the options and keeps the place, unless the selector differs. */
    private Future<Void> addFeed(FeedSubscription subscription) {
        String text = subscription.text();
        NamedFeed existing = feeds.get(text);
        if (existing != null && Objects.equals(existing.subscription.selector(), subscription.selector())) {
            existing.subscription = existing.subscription.withTag(subscription.tag());
            return existing.save();
        }
        int max = peer.options().maxQueueSubscriptions();
        if (existing == null && feeds.size() >= max) {
            throw new Refusal(Reason.FULL, "the session has reached mqtt.maxQueueSubscriptions (" + max + ")");
        }
        NamedFeed feed = NamedFeed.of(peer, outbox, subscription, topics instanceof SessionFeed);
        return removeFeed(text)
                .compose(ignored -> {
                    changeableFeeds().put(text, feed);
                    return feed.open();
                })
                .compose(ignored -> feed.save())
                .onSuccess(ignored -> feed.begin())
                .recover(failure -> removeFeed(text).transform(ignored -> Future.failedFuture(failure)));
    }

    private Future<Boolean> remove(String filter) {
        if (FeedSubscription.isFeed(filter)) {
            return removeFeed(filter);
        }
        return topics == null ? Future.succeededFuture(false) : topics.unsubscribe(filter);
    }

    private Future<Boolean> removeFeed(String text) {
        NamedFeed feed = changeableFeeds().remove(text);
        if (feed == null) {
            return Future.succeededFuture(false);
        }
        Future<Void> forgotten = feed.forget();
        return Futures.settled(List.of(forgotten, feed.cancel()))
                .compose(ignored -> feed.left())
                .compose(ignored -> forgotten.map(true));
    }

    /** Whether it has read a session's queue, and nothing has ended that but its own close. */
    public boolean hadQueue() {
        return topics instanceof SessionFeed queue && queue.isIntact();
    }

    public List<Long> unreceivedSequences() {
        return topics instanceof SessionFeed queue ? queue.unreceivedSequences() : List.of();
    }

    /** Returns what is in flight to its queues. For {@code $queue/}, a broken connection counts as a failed attempt. */
    public Future<Void> close(boolean broken) {
        closing = true;
        if (topics instanceof LiveSubscriptions live) {
            live.subscriber().close();
        }
        return change.compose(ignored -> {
            List<Future<Void>> closed = new ArrayList<>();
            if (topics instanceof SessionFeed queue) {
                closed.add(queue.close(Settlement.REQUEUE));
            }
            for (NamedFeed feed : feeds.values()) {
                Future<Void> stopped =
                        feed.close(broken && feed instanceof QueueFeed ? Settlement.FAIL : Settlement.REQUEUE);
                closed.add(feed.isPersistent() ? stopped : stopped.transform(result -> feed.left()));
            }
            return Futures.settled(closed);
        });
    }

    private TopicSubscriptions topics() {
        if (topics == null) {
            topics = new LiveSubscriptions(peer.session().live(outbox), outbox, peer.hangup());
            topics.updatePause();
        }
        return topics;
    }

    private void passOnPause() {
        if (topics != null) {
            topics.updatePause();
        }
        feeds.values().forEach(Feed::updatePause);
    }

    private Map<String, NamedFeed> changeableFeeds() {
        feeds = feeds.isEmpty() ? new HashMap<>() : feeds;
        return feeds;
    }
}
