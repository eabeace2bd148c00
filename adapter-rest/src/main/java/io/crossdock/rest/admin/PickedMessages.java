package io.crossdock.rest.admin;

import io.crossdock.api.Address;
import io.crossdock.api.DeadLetterHistory;
import io.crossdock.api.Message;
import io.crossdock.api.MessageId;
import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Deletes, moves or resends messages of a queue, by the ids that a browse gave. */
public final class PickedMessages {
    private static final int MAX_IDS = 1_000;

    private PickedMessages() {}

    public static Future<?> delete(Call call) {
        Queues queues = call.session().queues();
        return call.field(
                "deleted", fields(call, "ids").compose(fields -> queues.remove(call.path("name"), ids(fields))));
    }

    public static Future<?> move(Call call) {
        return call.field("moved", fields(call, "ids", "to").compose(fields -> {
            String to = Fields.text("to", fields.get("to"));
            if (!((to.contains("://") ? Address.parse(to) : new Address.Queue(to)) instanceof Address.Queue target)) {
                throw Refusal.invalid("to: messages move only to a queue; resend reaches a topic or a log");
            }
            return call.session().queues().move(call.path("name"), ids(fields), target.name());
        }));
    }

    /** Publishes a copy of each, in order, and leaves the queue as it is. */
    public static Future<?> resend(Call call) {
        call.session().refuseWhenBlocked();
        return call.field("resent", fields(call, "ids", "to").compose(fields -> {
            String to = Fields.optionalText(fields, "to");
            Address target = to == null ? null : Address.parse(to);
            Future<Long> sent = Future.succeededFuture(0L);
            for (MessageId id : ids(fields)) {
                sent = sent.compose(count -> resend(call, id, target)
                        .map(more -> count + more)
                        .recover(failure -> Future.failedFuture(
                                count == 0
                                        ? failure
                                        : Refusal.from(failure).within("after " + count + " were resent"))));
            }
            return sent;
        }));
    }

    private static Future<Integer> resend(Call call, MessageId id, @Nullable Address target) {
        return call.session()
                .queues()
                .browse(call.path("name"), new MessageId(id.queueId(), id.position() - 1), 1, null)
                .compose(page -> {
                    if (page.isEmpty() || !page.get(0).fullId().equals(id)) {
                        return Future.succeededFuture(0);
                    }
                    Message message = page.get(0).message();
                    Message copy = DeadLetterHistory.cleared(message).toBuilder()
                            .address(target != null ? target : message.sentTo())
                            .via(null)
                            .retain(false)
                            .replayed(false)
                            .build();
                    return call.session().publish(copy).map(1);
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
