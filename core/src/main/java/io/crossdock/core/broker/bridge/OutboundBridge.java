package io.crossdock.core.broker.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Connector;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Content;
import io.crossdock.api.Delivery;
import io.crossdock.api.Digests;
import io.crossdock.api.Futures;
import io.crossdock.api.Job;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Consumes a local queue, and settles each message only once the other broker has confirmed it. A message that is refused
 * for now is sent again on the same link. Owned by one loop.
 */
final class OutboundBridge implements Job, Receiver, Connector.Events {
    /** After a refusal messages go one at a time for this long, so that a target which is nearly full keeps their order. */
    private static final long CAUTION_MILLIS = 1_000;

    private record Outgoing(long order, Delivery delivery, Message message, Memory.Charge charge) {}

    private final BridgeSpec spec;
    private final Connector connector;
    private final Job.Context context;
    private final Loop loop;
    private final Suspects suspects;
    private final Patience patience;
    private final PriorityQueue<Outgoing> unsent = new PriorityQueue<>(Comparator.comparingLong(Outgoing::order));
    private final Map<Long, Outgoing> unconfirmed = new HashMap<>();
    private Connector.@Nullable Link link;
    private @Nullable Consumer consumer;
    private long deliveries;
    private long heldBytes;
    private long cautiousUntilMillis;
    private boolean linkHeldUp;
    private boolean stopped;

    OutboundBridge(BridgeSpec spec, Connector connector, Job.Context context) {
        this.spec = spec;
        this.connector = connector;
        this.context = context;
        this.loop = context.session().loop();
        this.suspects = context.shared(Suspects.class, Suspects::new);
        this.patience = new Patience(loop, this::flush, () -> {
            if (!linkHeldUp) {
                context.blocked("the other broker is not confirming messages; it may be full or slow");
            }
        });
    }

    @Override
    public Future<?> start() {
        link = connector.openOutbound(context.host(), spec.target(), this);
        ConsumerOptions options = ConsumerOptions.DEFAULT.withSelector(spec.isQueue() ? spec.selector() : null);
        return Futures.on(loop, link.opened())
                .compose(opened -> stopped
                        ? Future.<Consumer>failedFuture("the bridge has stopped")
                        : context.session().queues().consume(spec.sourceQueue(), options, this))
                .onSuccess(attached -> {
                    consumer = attached;
                    attached.grant(spec.target().window());
                });
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        if (!stopped) {
            Memory.Charge charge = context.session().memory().holdOutput(message, message.sizeBytes());
            weigh(message.sizeBytes());
            unsent.add(new Outgoing(deliveries++, delivery, message, charge));
            flush();
        }
    }

    private void flush() {
        while (!stopped && !unsent.isEmpty() && !patience.isResting() && (unconfirmed.isEmpty() || !goesSingly())) {
            send(unsent.remove());
        }
    }

    private boolean goesSingly() {
        return suspects.any() || loop.steadyMillis() < cautiousUntilMillis;
    }

    private void send(Outgoing next) {
        Message message = next.message();
        try {
            if (spec.hasCrossed(message)) {
                // A looping copy from a topic or a log can be dropped, but a queue's message is the only one.
                String why = "it would loop through the bridge " + spec.name();
                settle(next, spec.isQueue() ? Settlement.undeliverable(why) : Settlement.ACCEPT);
                context.skipped("loops", 1, "a message that has crossed this bridge before was not sent again");
                return;
            }
            unconfirmed.put(next.order(), next);
            patience.awaitAnswer();
            requireNonNull(link)
                    .send(identified(spec.marked(message).build(), next.delivery()), spec.remoteAddress(message))
                    .onComplete(result -> loop.execute(() -> answered(next, result.cause())));
        } catch (Refusal refusal) {
            loop.execute(() -> answered(next, refusal));
        } catch (RuntimeException e) {
            failed(e);
        }
    }

    /** Gives a message without an id one that is the same at each attempt, so that the other side can drop repeats. */
    private Message identified(Message message, Delivery delivery) {
        Content content = message.sentContent();
        if (content.messageId() != null || !connector.addsIds()) {
            return message;
        }
        String id = "ID:" + Digests.fingerprint(spec.target().id(), spec.local(), message.timestampMillis()) + ":"
                + delivery.sequence();
        return message.toBuilder(content.withIds(id, content.correlationId())).build();
    }

    private void answered(Outgoing sent, @Nullable Throwable failure) {
        if (stopped) {
            return;
        }
        unconfirmed.remove(sent.order());
        patience.answered(!unconfirmed.isEmpty());
        if (failure == null) {
            settle(sent, Settlement.ACCEPT);
            context.count("messages", 1);
        } else if (!(failure instanceof Refusal refusal)) {
            context.fail(failure);
        } else if (refusal.reason() == Reason.NOT_FOUND && (spec.isTopic() || spec.dropUnmatched())) {
            settle(sent, Settlement.ACCEPT);
            context.skipped("unmatched", 1, refusal.detail());
        } else if (isItsOwnFault(refusal)) {
            deadLetter(sent, refusal.detail());
        } else {
            unsent.add(sent);
            cautiousUntilMillis = loop.steadyMillis() + patience.rest() + CAUTION_MILLIS;
            context.blocked(refusal.detail());
        }
        flush();
    }

    /** If all messages go to one address, a denial is not the fault of any, and they wait until it is lifted. */
    private boolean isItsOwnFault(Refusal refusal) {
        return switch (refusal.reason()) {
            case BUSY, FULL, NOT_FOUND, UNAVAILABLE -> false;
            case FORBIDDEN -> spec.remoteVaries();
            default -> true;
        };
    }

    private void deadLetter(Outgoing sent, String why) {
        context.note(why);
        settle(sent, Settlement.undeliverable("the bridge " + spec.name() + ": " + why));
        context.count("deadLettered", 1);
    }

    private void settle(Outgoing sent, Settlement settlement) {
        sent.delivery().settle(settlement);
        sent.charge().release();
        weigh(-sent.message().sizeBytes());
        requireNonNull(consumer).grant(1);
        suspects.cleared();
        if (!patience.isResting()) {
            patience.progressed();
            context.moving();
        }
    }

    private void weigh(long sizeBytes) {
        heldBytes += sizeBytes;
        requireNonNull(consumer).pause(heldBytes > Connector.MAX_HELD_BYTES);
    }

    @Override
    public void ended(Refusal why) {
        context.fail(why);
    }

    /** Some brokers refuse a message by ending the link. */
    @Override
    public void failed(Throwable why) {
        loop.execute(() -> {
            if (!stopped && (!(why instanceof Refusal refusal) || isItsOwnFault(refusal))) {
                blame(why);
            }
            context.fail(why);
        });
    }

    private void blame(Throwable why) {
        suspects.linkEnded(unconfirmed.size());
        if (unconfirmed.size() != 1) {
            return;
        }
        Outgoing only = unconfirmed.values().iterator().next();
        if (why instanceof Refusal refusal) {
            deadLetter(only, refusal.detail());
        } else if (suspects.convicts(only.delivery().sequence())) {
            // The back-off between attempts goes on growing, in case the other broker does this to every message.
            String detail =
                    "the other broker ended the link each time that it was sent this message: " + why.getMessage();
            only.delivery().settle(Settlement.undeliverable("the bridge " + spec.name() + ": " + detail));
            context.skipped("deadLettered", 1, detail);
        }
    }

    @Override
    public void heldUp(@Nullable String why) {
        loop.execute(() -> {
            if (why != null) {
                context.retrying(why);
            } else if (linkHeldUp && unconfirmed.isEmpty() && unsent.isEmpty()) {
                context.moving();
            }
            linkHeldUp = why != null;
        });
    }

    /** An outage is no fault of the messages, so it does not count against them. */
    @Override
    public Future<?> stop() {
        stopped = true;
        patience.close();
        if (consumer == null) {
            suspects.unreachable();
        }
        return Future.join(
                consumer == null ? Future.succeededFuture() : consumer.close(Settlement.REQUEUE),
                link == null ? Future.succeededFuture() : link.close());
    }
}
