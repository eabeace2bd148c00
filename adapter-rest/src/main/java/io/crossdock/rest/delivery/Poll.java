package io.crossdock.rest.delivery;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Query;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpHeaders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One long poll of a queue. It takes the messages that are ready, or else waits for the first. It then revokes its
 * credit, so that no delivery is in flight when it answers. Messages that the client cannot get are released.
 */
public final class Poll implements Receiver {
    static final int MAX_MESSAGES = 1_000;

    private static final long MAX_ANSWER_BYTES = 4 << 20;
    private static final Duration MAX_WAIT = Duration.ofMinutes(5);
    private static final Duration MAX_LEASE = Duration.ofHours(12);

    /** How long a poll that already has a message waits for the memory to take more. */
    private static final long TOP_UP_MILLIS = 500;

    private record Taken(Delivery delivery, Message message, Memory.Charge charge) {}

    private final Call call;
    private final CreditWindow window;
    private final int max;
    private final long waitMillis;
    private final boolean autoAck;
    private final boolean jsonForm;
    private final List<Taken> taken = new ArrayList<>();
    private final List<Delivery> surplus = new ArrayList<>();
    private final Promise<Void> enough = Promise.promise();
    private long takenBytes;
    private boolean waiting;
    private @Nullable Refusal ended;

    private Poll(Call call) {
        Query query = call.query();
        String ack = query.text("ack", "manual");
        if (!ack.equals("auto") && !ack.equals("manual")) {
            throw Refusal.invalid("ack: " + Text.quote(ack) + " must be auto or manual");
        }
        this.call = call;
        this.window = new CreditWindow(call.session(), this);
        this.max = (int) query.number("max", 1, 1, MAX_MESSAGES);
        this.waitMillis = query.millis("wait", Duration.ZERO, MAX_WAIT);
        this.autoAck = ack.equals("auto");
        this.jsonForm = query.text("max") != null
                || String.valueOf(call.request().getHeader(HttpHeaders.ACCEPT)).contains(JsonForm.MEDIA_TYPE);
    }

    public static Future<?> run(Call call, Duration defaultLease) {
        Poll poll = new Poll(call);
        long leaseMillis = call.query().millis("lease", defaultLease, MAX_LEASE);
        if (leaseMillis == 0) {
            throw Refusal.invalid("lease: must be above zero");
        }
        ConsumerOptions options = ConsumerOptions.DEFAULT
                .withSelector(call.query().text("selector"))
                .withLeaseMillis(leaseMillis);
        call.request().resume();
        return poll.window.open(ConsumerSource.queue(queueName(call), options)).compose(opened -> poll.gather());
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        try {
            message.content();
        } catch (Refusal unreadable) {
            delivery.settle(Settlement.undeliverable(unreadable.detail()));
            enough.tryComplete();
            return;
        }
        if (takenBytes < MAX_ANSWER_BYTES) {
            Memory memory = call.session().memory();
            if (taken.isEmpty() && max > 1) {
                Loop.Timer timer = call.session().loop().schedule(TOP_UP_MILLIS, enough::tryComplete);
                enough.future().onSuccess(now -> timer.cancel());
            }
            taken.add(new Taken(delivery, message, memory.holdOutput(message, message.sizeBytes())));
            takenBytes += message.sizeBytes();
        } else {
            surplus.add(delivery);
        }
        if (waiting || takenBytes >= MAX_ANSWER_BYTES || call.session().memory().isShort()) {
            enough.tryComplete();
        }
    }

    @Override
    public void ended(Refusal why) {
        ended = why;
        enough.tryComplete();
    }

    private Future<Void> gather() {
        call.disconnected().onSuccess(gone -> enough.tryComplete());
        call.draining().onSuccess(began -> enough.tryComplete());
        window.allow(max);
        window.drain().onComplete((drained, failure) -> {
            if (waitMillis == 0 || !taken.isEmpty()) {
                enough.tryComplete();
            } else if (!enough.future().isComplete()) {
                await();
            }
        });
        return enough.future()
                .compose(now -> window.revoke())
                .transform(revoked -> window.cancel())
                .transform(cancelled -> answer())
                .andThen(answered -> taken.forEach(each -> each.charge().release()));
    }

    private void await() {
        waiting = true;
        Loop.Timer timer = call.session().loop().schedule(waitMillis, enough::tryComplete);
        enough.future().onSuccess(now -> timer.cancel());
        window.allow(max);
    }

    private Future<Void> answer() {
        if (ended != null) {
            return Future.failedFuture(ended);
        }
        surplus.forEach(delivery -> delivery.settle(Settlement.RELEASE));
        if (call.disconnected().isComplete()) {
            taken.forEach(each -> each.delivery().settle(Settlement.RELEASE));
            return Future.succeededFuture();
        }
        if (taken.isEmpty()) {
            return call.noContent();
        }
        List<Future<Void>> settled = autoAck
                ? taken.stream()
                        .map(each -> each.delivery().settleAndConfirm(Settlement.ACCEPT))
                        .toList()
                : List.of();
        // If only some acknowledgements succeed, an error would lose those messages. The others are delivered again.
        return Future.join(settled)
                .transform(all -> jsonForm
                        ? answerJson()
                        : call.raw(taken.get(0).message(), describe(taken.get(0).delivery())));
    }

    private Future<Void> answerJson() {
        List<Map<String, Object>> messages = new ArrayList<>();
        for (Taken each : taken) {
            Map<String, Object> fields = describe(each.delivery());
            fields.putAll(JsonForm.write(each.message()));
            messages.add(fields);
        }
        return call.json(200, JsonForm.MEDIA_TYPE, Map.of("messages", messages));
    }

    private Map<String, Object> describe(Delivery delivery) {
        Map<String, Object> fields = new LinkedHashMap<>();
        if (!autoAck) {
            fields.put("receipt", delivery.receipt());
        }
        fields.put("failures", delivery.failures());
        fields.put("redelivered", delivery.redelivered());
        return fields;
    }

    /** The queue that a request receives from or settles on. A log's group has a queue of its own. */
    static String queueName(Call call) {
        return call.hasPath("group") ? LogGroups.queueName(call.path("name"), call.path("group")) : call.path("name");
    }
}
