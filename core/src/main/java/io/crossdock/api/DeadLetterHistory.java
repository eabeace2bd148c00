package io.crossdock.api;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The queues from which a message has been dead-lettered to an exchange. It travels as one annotation: a list of maps,
 * the latest first, with one for each queue and reason.
 */
public final class DeadLetterHistory {
    public static final String ANNOTATION = "deadLetterHistory";
    private static final int MAX_ENTRIES = 64;

    /**
     * The times that a message left one queue for one reason.
     *
     * @param timeMillis the first such time
     * @param sentTo the address by which it had then come
     */
    public record Entry(String queue, String reason, long count, long timeMillis, Address sentTo) {
        private Map<String, Object> toMap() {
            return new TreeMap<>(Map.of(
                    "queue", queue, "reason", reason, "count", count, "time", timeMillis, "sentTo", sentTo.toString()));
        }

        private static Entry of(Map<?, ?> map) {
            return new Entry(
                    Values.text(map.get("queue")),
                    Values.text(map.get("reason")),
                    map.get("count") instanceof Long count ? count : 1,
                    map.get("time") instanceof Long time ? time : 0,
                    Address.parse(Values.text(map.get("sentTo"))));
        }
    }

    private DeadLetterHistory() {}

    public static List<Entry> of(Message message) {
        for (Property annotation : message.annotations()) {
            if (annotation.name().equals(ANNOTATION) && annotation.value() instanceof List<?> entries) {
                return entries.stream().map(map -> Entry.of((Map<?, ?>) map)).toList();
            }
        }
        return List.of();
    }

    /** The annotation for a message that now leaves a queue. */
    public static Property after(Message message, String queue, String reason, long nowMillis) {
        Entry latest = new Entry(queue, reason, 1, nowMillis, message.sentTo());
        List<Entry> entries = new ArrayList<>();
        for (Entry old : of(message)) {
            if (old.queue().equals(queue) && old.reason().equals(reason)) {
                latest = new Entry(queue, reason, old.count() + 1, old.timeMillis(), old.sentTo());
            } else {
                entries.add(old);
            }
        }
        entries.add(0, latest);
        return new Property(
                ANNOTATION,
                entries.stream().limit(MAX_ENTRIES).map(Entry::toMap).toList());
    }

    /**
     * The message with these facts in place of those of its last dead-lettering, and without its expiry, delay and
     * duplicate id.
     */
    public static Message afresh(Message message, List<Property> facts) {
        Stream<Property> others =
                message.annotations().stream().filter(added -> !added.name().startsWith("deadLetter"));
        return message.toBuilder()
                .annotations(Stream.concat(others, facts.stream()).toList())
                .expiresAtMillis(0)
                .deliverAtMillis(0)
                .duplicateId(null)
                .build();
    }

    /**
     * The message for an operator's move or copy: without dead-letter facts or duplicate id, but with its sender's
     * times.
     */
    public static Message cleared(Message message) {
        return afresh(message, List.of()).toBuilder()
                .expiresAtMillis(message.expiresAtMillis())
                .deliverAtMillis(message.deliverAtMillis())
                .build();
    }
}
