package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.QueueReport;
import io.crossdock.core.engine.queue.Inspection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Says in words why a queue is not draining. */
final class Findings {
    private static final long SLOW_MILLIS = 30_000;
    private static final int MAX_NAMED = 5;

    private Findings() {}

    static List<String> of(Inspection inspection, List<QueueReport.Reader> readers) {
        QueueStatus queue = inspection.status();
        List<String> found = new ArrayList<>();
        if (queue.effective().get(QueueSettings.PAUSED)) {
            found.add("The queue is paused. Resume it to deliver again.");
        } else if (queue.ready() > 0 && queue.consumers() == 0) {
            found.add("No consumer is attached.");
        } else if (queue.ready() > 0) {
            blockedConsumers(inspection, readers, found);
        }
        readers.stream()
                .flatMap(reader -> slow(reader).stream())
                .limit(MAX_NAMED)
                .forEach(found::add);
        readers.stream()
                .flatMap(reader -> reader.heldKeys().stream()
                        .filter(key -> key.waiting() > 0)
                        .map(key -> "The key " + Text.quote(key.key()) + " is with " + name(reader) + ", and "
                                + messages(key.waiting()) + " behind it."))
                .limit(MAX_NAMED)
                .forEach(found::add);
        if (queue.delayed() > 0) {
            found.add(messages(queue.delayed()) + " for a delivery time or a retry.");
        }
        if (inspection.deadLettersFail()) {
            found.add("Its dead letters cannot be moved, and stay in flight. The broker's log says why.");
        }
        return found;
    }

    private static void blockedConsumers(Inspection inspection, List<QueueReport.Reader> readers, List<String> found) {
        List<QueueReport.Reader> ready = readers.stream()
                .filter(reader -> reader.state() == QueueReport.State.READY)
                .toList();
        if (ready.isEmpty()) {
            readers.stream()
                    .flatMap(reader -> blocked(reader).stream())
                    .limit(MAX_NAMED)
                    .forEach(found::add);
        } else if (inspection.status().ready() > inspection.parked()
                && ready.stream().allMatch(reader -> reader.selector() != null)) {
            found.add("Every consumer with credit has a selector, and the waiting messages match none.");
        }
    }

    private static Optional<String> blocked(QueueReport.Reader reader) {
        return switch (reader.state()) {
            case NO_CREDIT ->
                Optional.of("The consumer " + name(reader) + " has no credit"
                        + (reader.unsettled() == 0
                                ? "; it has not asked for messages."
                                : ", and holds " + reader.unsettled() + " unsettled."));
            case SOCKET_FULL ->
                Optional.of("The consumer " + name(reader) + " is not reading its socket, or waits for memory.");
            case HOLDS_TOO_MANY ->
                Optional.of("The consumer " + name(reader) + " holds " + reader.unsettled()
                        + " unsettled, which is its share of limits.deliveryMemory.");
            case READY, STANDBY, DETACHED -> Optional.empty();
        };
    }

    private static Optional<String> slow(QueueReport.Reader reader) {
        return Optional.ofNullable(reader.oldestUnsettled())
                .filter(oldest -> oldest.ageMillis() >= SLOW_MILLIS)
                .map(oldest -> "A message has been with " + name(reader) + " for " + oldest.ageMillis() / 1_000 + " s"
                        + (oldest.inTransaction()
                                ? ", in a transaction that has not ended."
                                : " without being settled."));
    }

    private static String name(QueueReport.Reader reader) {
        Party client = reader.client();
        return client == null ? "a receiver that is not connected" : Text.quote(client.label());
    }

    private static String messages(long count) {
        return count == 1 ? "1 message waits" : count + " messages wait";
    }
}
