package io.crossdock.amqp.v091.message;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Address;
import io.crossdock.api.DeadLetterHistory;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes core's history of a dead letter as {@code x-death}, adding to what its publisher sent in that header. */
final class DeathHeaders {
    private static final String DEATHS = "x-death";

    private DeathHeaders() {}

    static Map<String, Object> of(
            List<DeadLetterHistory.Entry> history, BasicProperties sent, VirtualHost host, FormerPrefix former) {
        Map<String, @Nullable Object> sentHeaders = sent.headers();
        List<Object> earlier = new ArrayList<>(sentHeaders.get(DEATHS) instanceof List<?> list ? list : List.of());
        DeadLetterHistory.Entry first = history.get(history.size() - 1);
        for (DeadLetterHistory.Entry entry : history) {
            first = entry.timeMillis() < first.timeMillis() ? entry : first;
        }
        List<Map<String, Object>> deaths = new ArrayList<>();
        Map<String, Object> headers = new LinkedHashMap<>();
        for (DeadLetterHistory.Entry entry : history) {
            Map<String, Object> death = describe(entry, sentHeaders.get("CC"), host, former);
            death.put("count", entry.count() + takeCount(earlier, death));
            deaths.add(death);
            if (entry.equals(first)) {
                String expiration = sent.text(BasicProperties.Field.EXPIRATION);
                if (expiration != null) {
                    death.put("original-expiration", expiration);
                }
                summarize("x-first-death-", death, headers);
            }
        }
        headers.keySet().removeIf(sentHeaders::containsKey);
        summarize("x-last-death-", deaths.get(0), headers);
        earlier.addAll(0, deaths);
        headers.put(DEATHS, earlier);
        return headers;
    }

    private static Map<String, Object> describe(
            DeadLetterHistory.Entry entry, @Nullable Object copies, VirtualHost host, FormerPrefix former) {
        Address.Exchange sentTo = former.strip(host.spell(null, entry.sentTo()));
        List<Object> keys = new ArrayList<>(copies instanceof List<?> list ? list : List.of());
        keys.add(0, sentTo.key());
        Map<String, Object> death = new LinkedHashMap<>();
        death.put("queue", former.strip(entry.queue()));
        death.put(
                "reason",
                entry.reason().equals("overflow") ? "maxlen" : entry.reason().replace('-', '_'));
        death.put("time", Instant.ofEpochMilli(entry.timeMillis()));
        death.put("exchange", VirtualHost.exchange(sentTo));
        death.put("routing-keys", keys);
        return death;
    }

    /** Removes the publisher's entry for the same queue and reason, and returns its count. */
    private static long takeCount(List<Object> earlier, Map<String, Object> death) {
        for (int i = 0; i < earlier.size(); i++) {
            if (earlier.get(i) instanceof Map<?, ?> old
                    && Objects.equals(old.get("queue"), death.get("queue"))
                    && Objects.equals(old.get("reason"), death.get("reason"))) {
                earlier.remove(i);
                return Objects.requireNonNullElse(FieldTable.integer(old.get("count")), 1L);
            }
        }
        return 0;
    }

    private static void summarize(String prefix, Map<String, Object> death, Map<String, Object> headers) {
        for (String field : List.of("queue", "reason", "exchange")) {
            headers.put(prefix + field, requireNonNull(death.get(field)));
        }
    }
}
