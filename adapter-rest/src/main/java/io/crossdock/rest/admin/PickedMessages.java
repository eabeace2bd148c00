package io.crossdock.rest.admin;

import io.crossdock.api.Address;
import io.crossdock.api.DeadLetterHistory;
import io.crossdock.api.Message;
import io.crossdock.api.MessageId;
import io.crossdock.api.Moved;
import io.crossdock.api.Outcome;
import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Problem;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Deletes, moves, redrives or resends messages of a queue, by the ids that a browse gave. */
public final class PickedMessages {
    private static final int MAX_IDS = 1_000;

    private PickedMessages() {}

    public static Future<?> delete(Call call) {
        Queues queues = call.session().queues();
        return call.field(
                "deleted", fields(call, "ids").compose(fields -> queues.remove(call.path("name"), ids(fields))));
    }

    public static Future<?> move(Call call) {
        return fields(call, "ids", "to")
                .compose(fields -> {
                    String to = Fields.text("to", fields.get("to"));
                    if (!((to.contains("://") ? Address.parse(to) : new Address.Queue(to))
                            instanceof Address.Queue target)) {
                        throw Refusal.invalid("to: messages move only to a queue; resend reaches a topic or a log");
                    }
                    return call.session().queues().moveEach(call.path("name"), ids(fields), target.name());
                })
                .compose(moved -> report(call, "moved", moved));
    }

    public static Future<?> redrive(Call call) {
        return fields(call, "ids")
                .compose(fields -> call.session().queues().redriveEach(call.path("name"), ids(fields), Long.MAX_VALUE))
                .compose(moved -> report(call, "moved", moved));
    }

    /** After a refusal the status is that refusal's, and the problem has the count too. */
    static Future<Void> report(Call call, String field, Moved done) {
        Refusal refusal = done.refusal();
        if (refusal == null) {
            return call.json(200, Map.of(field, done.count()));
        }
        Problem.of(done.count() == 0 ? refusal : refusal.within("after " + done.count() + " were " + field))
                .send(call.routing(), Map.of(field, done.count()));
        return Future.succeededFuture();
    }

    /** Publishes a copy of each, in order, and leaves the queue as it is. */
    public static Future<?> resend(Call call) {
        call.session().refuseWhenBlocked();
        return fields(call, "ids", "to").compose(fields -> {
            String to = Fields.optionalText(fields, "to");
            Address target = to == null ? null : Address.parse(to);
            long[] count = {0};
            long[] unrouted = {0};
            Future<?> sent = Future.succeededFuture();
            for (MessageId id : ids(fields)) {
                sent = sent.compose(earlier -> resend(call, id, target)
                        .onSuccess(outcome -> outcome.ifPresent(accepted -> {
                            count[0]++;
                            unrouted[0] += accepted.routed() ? 0 : 1;
                        })));
            }
            return sent.transform(all -> all.succeeded() && unrouted[0] > 0
                    ? call.json(200, new TreeMap<>(Map.of("resent", count[0], "unrouted", unrouted[0])))
                    : report(call, "resent", new Moved(count[0], all.failed() ? Refusal.from(all.cause()) : null)));
        });
    }

    /** Empty if the message has gone. */
    private static Future<Optional<Outcome.Accepted>> resend(Call call, MessageId id, @Nullable Address target) {
        return call.session()
                .queues()
                .browse(call.path("name"), new MessageId(id.queueId(), id.position() - 1), 1, null)
                .compose(page -> {
                    if (page.isEmpty() || !page.get(0).fullId().equals(id)) {
                        return Future.succeededFuture(Optional.empty());
                    }
                    Message message = page.get(0).message();
                    Message copy = DeadLetterHistory.cleared(message).toBuilder()
                            .address(target != null ? target : message.sentTo())
                            .via(null)
                            .retain(false)
                            .replayed(false)
                            .build();
                    return call.session().publish(copy).map(Optional::of);
                });
    }

    private static Future<Map<String, @Nullable Object>> fields(Call call, String... known) {
        return call.document().map(fields -> {
            Fields.refuseUnknown(fields, List.of(known), List.of());
            return fields;
        });
    }

    private static Set<MessageId> ids(Map<String, ?> fields) {
        List<?> given = Json.array(fields.get("ids"), "ids");
        if (given.isEmpty() || given.size() > MAX_IDS) {
            throw Refusal.invalid("ids: give 1 to " + MAX_IDS + " ids, as browsing shows them");
        }
        return given.stream()
                .map(id -> Fields.within("ids", () -> MessageId.parse(Values.text(id))))
                .sorted(Comparator.comparingLong(MessageId::position))
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
