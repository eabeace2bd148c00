package io.crossdock.core.gateway;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Content;
import io.crossdock.api.Delivery;
import io.crossdock.api.Digests;
import io.crossdock.api.Job;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import org.jspecify.annotations.Nullable;

/** Consumes a local queue, and settles each message only once the other broker has confirmed it. Owned by one loop. */
final class OutboundBridge implements Job, Receiver, Connector.Events {
    private static final long MAX_UNCONFIRMED_BYTES = 16 << 20;

    private final BridgeSpec spec;
    private final Connector connector;
    private final Job.Context context;
    private final Session session;
    private Connector.@Nullable Link link;
    private @Nullable Consumer consumer;
    private long unconfirmedBytes;
    private boolean stopped;

    OutboundBridge(BridgeSpec spec, Connector connector, Job.Context context) {
        this.spec = spec;
        this.connector = connector;
        this.context = context;
        this.session = context.session();
    }

    static LogQuery query(BridgeSpec spec) {
        String log = Address.parse(spec.local()).name();
        return new LogQuery(log, LogStart.EARLIEST, -1, null, spec.selector(), new LogQuery.Group(spec.group(), false));
    }

    @Override
    public Future<?> start() {
        link = connector.open(context.host(), spec.target(), this);
        Promise<Consumer> started = Promise.promise();
        link.opened()
                .onComplete(opened -> session.loop().execute(() -> {
                    if (opened.failed()) {
                        started.fail(opened.cause());
                    } else if (!stopped) {
                        consume().onComplete(started);
                    }
                }));
        return started.future().onSuccess(attached -> {
            consumer = attached;
            attached.grant(spec.target().window());
        });
    }

    private Future<Consumer> consume() {
        if (spec.isTopic()) {
            return session.queues().consume(spec.backlogQueue(), ConsumerOptions.DEFAULT, this);
        }
        Address source = Address.parse(spec.local());
        return source instanceof Address.Log
                ? session.logs().follow(query(spec), false, this)
                : session.queues().consume(source.name(), ConsumerOptions.DEFAULT.withSelector(spec.selector()), this);
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        if (stopped) {
            return;
        }
        weigh(message.sizeBytes());
        Future<?> sent;
        try {
            if (spec.hasCrossed(message)) {
                // A topic's or a log's copy is one too many, but a queue's message is the only one.
                boolean only = spec.local().startsWith("queue://");
                settle(
                        delivery,
                        message,
                        only ? Settlement.reject("it would loop through the bridge " + spec.name()) : Settlement.ACCEPT,
                        "loops");
                return;
            }
            sent = requireNonNull(link)
                    .send(identified(spec.marked(message).build(), delivery), spec.remoteAddress(message));
        } catch (RuntimeException e) {
            sent = Future.failedFuture(e);
        }
        sent.onComplete(result -> session.loop().execute(() -> {
            if (stopped) {
                return;
            }
            if (result.succeeded()) {
                settle(delivery, message, Settlement.ACCEPT, "messages");
            } else if (result.cause() instanceof Refusal refusal) {
                context.note(refusal.detail());
                settle(
                        delivery,
                        message,
                        Settlement.reject("the bridge " + spec.name() + ": " + refusal.detail()),
                        "deadLettered");
            } else {
                context.fail(result.cause());
            }
        }));
    }

    /** Gives a message without an id one that is the same at each attempt, so that the other side can drop repeats. */
    private Message identified(Message message, Delivery delivery) {
        Content content = message.sentContent();
        if (content.messageId() != null) {
            return message;
        }
        String id = "ID:" + Digests.fingerprint(spec.target().id(), spec.local(), message.timestampMillis()) + ":"
                + delivery.sequence();
        return message.toBuilder(content.withIds(id, content.correlationId())).build();
    }

    private void settle(Delivery delivery, Message message, Settlement settlement, String figure) {
        delivery.settle(settlement);
        context.count(figure, 1);
        weigh(-message.sizeBytes());
        requireNonNull(consumer).grant(1);
    }

    private void weigh(long sizeBytes) {
        unconfirmedBytes += sizeBytes;
        requireNonNull(consumer).pause(unconfirmedBytes > MAX_UNCONFIRMED_BYTES);
    }

    @Override
    public void ended(Refusal why) {
        context.fail(why);
    }

    @Override
    public void received(Message message, @Nullable String sourceId, Runnable stored) {
        throw new IllegalStateException("an outbound link receives nothing");
    }

    @Override
    public void failed(Throwable why) {
        session.loop().execute(() -> context.fail(why));
    }

    /** An outage is no fault of the messages, so it does not count against them. */
    @Override
    public Future<?> stop() {
        stopped = true;
        return Future.join(
                consumer == null ? Future.succeededFuture() : consumer.close(Settlement.REQUEUE),
                link == null ? Future.succeededFuture() : link.close());
    }
}
