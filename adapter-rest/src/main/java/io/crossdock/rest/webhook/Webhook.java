package io.crossdock.rest.webhook;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Content;
import io.crossdock.api.Delivery;
import io.crossdock.api.Job;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.api.kit.NetworkErrors;
import io.crossdock.rest.codec.HeaderForm;
import io.crossdock.rest.config.RestSettings;
import io.crossdock.rest.webhook.WebhookClient.Answer;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Posts a queue's messages to an endpoint, with {@code concurrency} slots. Owned by one loop. A message first waits
 * until all earlier ones with its key are settled. It is then ready, and is posting once it has a slot. From there it
 * is settled, or it backs off and is tried again.
 *
 * A message keeps its slot while it backs off, so that an endpoint which is down is not sent the whole queue. It gives
 * the slot up once another message succeeds. If every slot is held that way, a probe frees one now and then, to find
 * out whether the messages or the endpoint are at fault.
 */
final class Webhook implements Job, Receiver {
    /** These statuses say that the message itself is at fault, so that a retry is useless. */
    private static final Set<Integer> FINAL_STATUSES = Set.of(400, 413, 415, 422);

    /** After this many rejections in a row the endpoint counts as failing. */
    private static final int MAX_REJECTIONS = 3;

    private static final int OVERHEAD_BYTES = 512;
    private static final int MAX_SLOTLESS = 10_000;

    /** A delivery that is not settled. */
    private static final class Held {
        final Delivery delivery;
        final @Nullable ByteBuffer key;
        final Memory.Charge charge;
        int failures;

        /** Null while it backs off, unless it has a key. */
        @Nullable
        Message message;

        Held(Delivery delivery, Message message, Memory.Charge charge) {
            this.charge = charge;
            this.delivery = delivery;
            this.message = message;
            this.key = message.key() == null ? null : ByteBuffer.wrap(message.key());
            this.failures = delivery.failures();
        }
    }

    private final AdapterHost host;
    private final Settings settings;
    private final WebhookRequest requests;
    private final Job.Context context;
    private final Loop loop;
    private final WebhookClient client;
    private final int concurrency;

    /** The messages that wait only for a slot. */
    private final ArrayDeque<Held> ready = new ArrayDeque<>();

    /** For each key that is in progress, the later messages with that key. */
    private final Map<ByteBuffer, ArrayDeque<Held>> followers = new HashMap<>();

    /** The messages that back off and still hold their slots, oldest first. */
    private final Set<Held> slotHolders = new LinkedHashSet<>();

    /** The sequences of messages that gave up their slots. They are redelivered first, and must not hold one again. */
    private final Set<Long> slotless = new LinkedHashSet<>();

    private final CreditWindow window;
    private Loop.@Nullable Timer probe;
    private int posting;

    private int probes;
    private int rejections;
    private long heldBytes;
    private long quietUntilMillis;
    private boolean stopped;

    Webhook(Settings settings, WebhookRequest requests, Job.Context context) {
        this.host = context.host();
        this.settings = settings;
        this.requests = requests;
        this.context = context;
        this.window = new CreditWindow(context.session(), this, () -> heldBytes > Connector.MAX_HELD_BYTES);
        this.loop = context.session().loop();
        this.client = new WebhookClient(host, loop, settings);
        this.concurrency = settings.get(Webhooks.CONCURRENCY);
    }

    @Override
    public Future<?> start() {
        return window.open(ConsumerSource.queue(settings.get(Webhooks.QUEUE), ConsumerOptions.DEFAULT))
                .onSuccess(opened -> pump());
    }

    @Override
    public void deliver(Delivery delivery, Message message) {

        weigh((long) message.sizeBytes() + OVERHEAD_BYTES);
        Held held = new Held(delivery, message, context.session().memory().holdOutput(message, message.sizeBytes()));
        ArrayDeque<Held> earlier = held.key == null ? null : followers.putIfAbsent(held.key, new ArrayDeque<>(0));
        (earlier == null ? ready : earlier).add(held);
        pump();
    }

    /** Fills the free slots, and asks the queue for more messages. */
    private void pump() {
        while (!stopped && !ready.isEmpty() && posting + slotHolders.size() < concurrency) {
            posting++;
            post(ready.remove());
        }
        window.allow(concurrency - posting - slotHolders.size());
        // With a concurrency of 1 the messages go in order, so none may overtake.
        if (!stopped && probe == null && concurrency > 1 && slotHolders.size() >= concurrency) {
            probe = loop.schedule(backoffMillis(probes), this::probe);
        }
    }

    private void probe() {
        probe = null;
        if (slotHolders.size() >= concurrency) {
            probes++;
            giveUpSlot(slotHolders.iterator().next());
            pump();
        }
    }

    private void giveUpSlot(Held held) {
        slotHolders.remove(held);
        slotless.add(held.delivery.sequence());
        if (slotless.size() > MAX_SLOTLESS) {
            slotless.remove(slotless.iterator().next());
        }
    }

    private void weigh(long sizeBytes) {
        heldBytes += sizeBytes;
        window.updatePause();
    }

    private void releaseMessage(Held held) {
        if (held.message != null) {
            held.charge.release();
            weigh(-(long) held.message.sizeBytes() - OVERHEAD_BYTES);
            held.message = null;
        }
    }

    private void post(Held held) {
        if (stopped) {
            return;
        }
        if (quietUntilMillis > loop.steadyMillis()) {
            loop.schedule(quietUntilMillis - loop.steadyMillis(), () -> post(held));
            return;
        }
        Message message = requireNonNull(held.message);
        try {
            var request = requests.sign(host, message, held.delivery, held.failures, loop.nowMillis());
            client.post(request, replyToken(message) != null)
                    .onComplete(result -> loop.execute(() -> {
                        if (!stopped && result.failed()) {
                            retry(
                                    held,
                                    NetworkErrors.reword(
                                            String.valueOf(result.cause().getMessage())),
                                    0);
                        } else if (!stopped) {
                            answered(held, message, result.result());
                        }
                    }));
        } catch (Refusal | IllegalArgumentException unsendable) {
            loop.execute(() -> reject(held, String.valueOf(unsendable.getMessage())));
        }
    }

    private void answered(Held held, Message message, Answer answer) {
        String status = "the endpoint answered " + answer.status();
        if (answer.status() / 100 == 2) {
            context.moving();
            rejections = 0;
            probes = 0;
            List.copyOf(slotHolders).forEach(this::giveUpSlot);
            reply(message, answer).onComplete(replied -> finish(held, Settlement.ACCEPT, "messages"));
        } else if (FINAL_STATUSES.contains(answer.status())) {
            if (++rejections >= MAX_REJECTIONS) {
                context.retrying(status);
            }
            reply(message, answer).onComplete(replied -> reject(held, status));
        } else {
            String note = answer.status() / 100 == 3 ? ", and redirects are not followed" : "";
            retry(held, status + note, retryAfterMillis(answer));
        }
    }

    /** A request that was passed on may have a token as its reply address already. */
    private static @Nullable String replyToken(Message request) {
        Address replyTo = request.content().replyTo();
        return request.replyToken() != null || replyTo == null ? request.replyToken() : ReplyTokens.in(replyTo);
    }

    /** Replies only to a token, which cannot lead anywhere that the requester could not publish to itself. */
    private Future<?> reply(Message request, Answer answer) {
        String token = replyToken(request);
        if (token == null) {
            return Future.succeededFuture();
        }
        byte[] body = answer.body();
        if (body == null) {
            dropReply("the response was cut short, or is over limits.messageSize");
            return Future.succeededFuture();
        }
        String type = answer.headers().get("Content-Type");
        Content asked = request.content();
        List<Property> properties = List.of(new Property("httpStatus", answer.status()));
        Object correlation = asked.correlationId() != null ? asked.correlationId() : asked.messageId();
        Content content =
                new Content(HeaderForm.kind(type, body), body, type, properties, null, correlation, null, null);
        return context.session()
                .publish(Message.to(new Address.Queue(token), content)
                        .origin(RestSettings.NAME)
                        .timestampMillis(loop.nowMillis())
                        .build())
                .onFailure(refused -> dropReply(String.valueOf(refused.getMessage())));
    }

    /** The endpoint has acted on the request, so posting it again for the sake of the reply would repeat that. */
    private void dropReply(String why) {
        context.note("a reply was dropped: " + why);
        context.count("repliesDropped", 1);
    }

    private long retryAfterMillis(Answer answer) {
        String value = String.valueOf(answer.headers().get("Retry-After")).strip();
        try {
            return value.matches("\\d{1,12}")
                    ? Long.parseLong(value) * 1_000
                    : ZonedDateTime.parse(value, DateTimeFormatter.RFC_1123_DATE_TIME)
                                    .toInstant()
                                    .toEpochMilli()
                            - loop.nowMillis();
        } catch (DateTimeParseException absent) {
            return 0;
        }
    }

    /** Backs a message off. A Retry-After header delays all other messages too. */
    private void retry(Held held, String why, long askedMillis) {
        context.note(why);
        context.retrying(why);
        long quietMillis =
                Math.min(askedMillis, settings.get(Webhooks.MAX_BACKOFF).toMillis());
        quietUntilMillis = Math.max(quietUntilMillis, loop.steadyMillis() + quietMillis);
        posting--;
        if (!slotless.contains(held.delivery.sequence())) {
            slotHolders.add(held);
        }
        if (held.key == null) {
            releaseMessage(held);
        }
        loop.schedule(backoffMillis(held.failures++), () -> {
            if (!stopped) {
                context.count("failures", 1);
                backedOff(held, why);
            }
        });
        pump();
    }

    /**
     * The queue counts the failure, and dead-letters the message at its limit. A message with a key is retried from
     * here instead, since later ones with that key could overtake it on its way through the queue.
     */
    private void backedOff(Held held, String why) {
        Message message = held.message;
        if (message == null || message.isExpired(loop.nowMillis())) {
            settle(held, new Settlement(Settlement.Kind.FAIL, why));
            return;
        }
        Future<QueueStatus> status = context.session().queues().describe(settings.get(Webhooks.QUEUE));
        status.onFailure(context::fail).onSuccess(queue -> {
            int limit = queue.effective().get(QueueSettings.MAX_DELIVERIES);
            if (limit > 0 && held.failures >= limit) {
                settle(held, Settlement.undeliverable("it failed " + held.failures + " times: " + why));
            } else {
                slotHolders.remove(held);
                ready.addFirst(held);
                pump();
            }
        });
    }

    private long backoffMillis(int failures) {
        double doubled = Math.scalb((double) settings.get(Webhooks.BACKOFF).toMillis(), Math.min(failures, 40));
        return (long) Math.min(
                (double) settings.get(Webhooks.MAX_BACKOFF).toMillis(),
                doubled * ThreadLocalRandom.current().nextDouble(1, 1.25));
    }

    private void reject(Held held, String why) {
        context.note(why);
        finish(held, Settlement.undeliverable(why), "rejected");
    }

    private void finish(Held held, Settlement settlement, String figure) {
        if (!stopped) {
            posting--;
            context.count(figure, 1);
            settle(held, settlement);
        }
    }

    private void settle(Held held, Settlement settlement) {
        if (stopped) {
            return;
        }
        held.delivery.settle(settlement);
        slotHolders.remove(held);
        releaseMessage(held);
        Held next = held.key == null
                ? null
                : requireNonNull(followers.get(held.key)).poll();
        if (next != null) {
            ready.add(next);
        } else {
            followers.remove(held.key);
        }
        pump();
    }

    @Override
    public void ended(Refusal why) {
        context.fail(why);
    }

    @Override
    public Future<?> stop() {
        stopped = true;
        return Future.join(window.close(Settlement.REQUEUE), client.close());
    }
}
