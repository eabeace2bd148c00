package io.crossdock.rest.delivery;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.api.TypedNames;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.codec.Piece;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.EventStream;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A live subscription, as server-sent events. A reader that is a whole live buffer behind misses at-most-once messages,
 * and is told how many. If it would miss any other message, it is disconnected.
 */
public final class TopicEvents implements LiveSubscriber.Sink {
    private static final Logger LOG = LoggerFactory.getLogger(TopicEvents.class);
    private static final String DROPPED = "rest.events.dropped";
    private static final String SLOW_READERS = "rest.events.slowReaders";
    private static final Function<Message, List<Piece>> TO_JSON = TopicEvents::toJson;

    private final Call call;
    private final EventStream stream;
    private final long bufferBytes;
    private long dropped;
    private boolean hasDropped;

    /** The response begins once every node knows the subscription. Messages before that need not be delivered. */
    private boolean begun;

    private TopicEvents(Call call) {
        this.call = call;
        this.stream = new EventStream(call);
        this.bufferBytes = call.host().limits().liveBufferBytes();
    }

    public static Future<?> run(Call call, long keepAliveMillis) {
        Subscription subscription = Subscription.of(
                TypedNames.filter(call.path("topic")), call.query().text("selector"));
        boolean retained = call.query().flag("retained", true);
        TopicEvents events = new TopicEvents(call);
        LiveSubscriber subscriber = call.session().live(events);
        subscriber.subscribe(subscription);
        return subscriber.established().compose(everywhere -> {
            Future<Void> over = events.stream.open(
                    "subscribed to " + subscription.filter(), keepAliveMillis, subscriber::pauseReplay);
            events.begun = true;
            if (retained) {
                subscriber.replayRetained(subscription).onFailure(events.stream::end);
            }
            return over;
        });
    }

    /** Registers the counters at zero, since an alert sees the first drop only as a rise from an earlier sample. */
    public static void startCounters(AdapterHost host) {
        host.counter(DROPPED);
        host.counter(SLOW_READERS);
    }

    @Override
    public void deliver(Message message, List<Subscription> matched) {
        if (!begun || !stream.isOpen() || message.isExpired(call.nowMillis())) {
            return;
        }
        if (stream.unsentBytes() <= bufferBytes) {
            reportDropped();
            stream.data(message.converted(TO_JSON));
        } else if (message.qos() == 0) {
            if (!hasDropped) {
                hasDropped = true;
                LOG.warn(
                        "The event stream of {} is behind by limits.liveBuffer, and misses at-most-once messages",
                        call.session().client().remoteAddress());
            }
            call.admin().insight().traceDropped(message, "the subscriber is behind by limits.liveBuffer");
            dropped++;
            stream.whenDrained(this::reportDropped);
            call.host().counter(DROPPED).increment();
        } else {
            call.host().counter(SLOW_READERS).increment();
            LOG.warn(
                    "Disconnected the event stream of {}: it is behind by limits.liveBuffer",
                    call.session().client().remoteAddress());
            stream.abort();
        }
    }

    private static List<Piece> toJson(Message message) {
        return EventStream.encode(JsonForm.writeOrExplain(message));
    }

    private void reportDropped() {
        if (dropped > 0) {
            stream.event("dropped", Map.of("count", dropped));
            dropped = 0;
        }
    }
}
