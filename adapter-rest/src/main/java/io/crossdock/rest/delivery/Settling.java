package io.crossdock.rest.delivery;

import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Settles leased messages by their receipts, and answers once that is stored. */
public final class Settling {
    private Settling() {}

    public static Future<?> one(Call call) {
        Settlement settlement = settlement(call.path("outcome"), call.query().text("reason"));
        return call.noContentAfter(
                call.session().queues().settle(Poll.queueName(call), call.path("receipt"), settlement));
    }

    public static Future<?> many(Call call) {
        String queue = Poll.queueName(call);
        return call.document().compose(fields -> {
            Fields.refuseUnknown(fields, List.of("receipts", "outcome", "reason"), List.of());
            Settlement settlement =
                    settlement(Fields.text("outcome", fields.get("outcome")), Fields.optionalText(fields, "reason"));
            List<String> receipts = Json.array(fields.get("receipts"), "receipts").stream()
                    .map(receipt -> Fields.text("a receipt", receipt))
                    .toList();
            if (receipts.size() > Poll.MAX_MESSAGES) {
                throw Refusal.tooLarge("a request settles at most " + Poll.MAX_MESSAGES + " receipts");
            }
            Queues queues = call.session().queues();
            Map<String, Object> settled = Map.of("settled", true);
            return call.batch(receipts.stream()
                    .map(receipt -> queues.settle(queue, receipt, settlement).map(settled))
                    .toList());
        });
    }

    private static Settlement settlement(String outcome, @Nullable String reason) {
        Settlement.Kind kind = switch (outcome) {
            case "ack" -> Settlement.Kind.ACCEPT;
            case "release" -> Settlement.Kind.REQUEUE;
            case "fail" -> Settlement.Kind.FAIL;
            case "reject" -> Settlement.Kind.REJECT;
            default ->
                throw Refusal.invalid("the outcome " + Text.quote(outcome) + " must be ack, release, fail or reject");
        };
        if (reason != null && reason.length() > 1_024) {
            throw Refusal.tooLarge("reason: must be at most 1024 characters");
        }
        return new Settlement(kind, reason == null ? "" : reason);
    }
}
