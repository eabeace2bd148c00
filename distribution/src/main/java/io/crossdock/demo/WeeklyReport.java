package io.crossdock.demo;

import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.IsoFields;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** A Kafka consumer replays the sales into takings by week. It reads what happened before it started, so this is a log. */
final class WeeklyReport {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private WeeklyReport() {}

    static void run(String servers) throws InterruptedException {
        Map<String, Object> writing = Map.of("bootstrap.servers", servers, "client.id", "weekly-report");
        Map<String, Object> reading = new HashMap<>(writing);
        reading.putAll(Map.of("group.id", "weekly-report", "auto.offset.reset", "earliest"));
        try (var sales = new KafkaConsumer<>(reading, new StringDeserializer(), new StringDeserializer());
                var reports = new KafkaProducer<>(writing, new StringSerializer(), new StringSerializer())) {
            sales.subscribe(List.of("sales"));
            Map<String, Long> centsByWeek = new TreeMap<>();
            while (!Thread.interrupted()) {
                for (ConsumerRecord<String, String> sale : sales.poll(PERIOD)) {
                    centsByWeek.merge(week(sale.timestamp()), cents(sale.value()), Long::sum);
                }
                if (!centsByWeek.isEmpty()) {
                    reports.send(new ProducerRecord<>(
                            "reports", JsonObject.of("centsByWeek", centsByWeek).encode()));
                    Thread.sleep(PERIOD.toMillis());
                }
            }
        }
    }

    private static String week(long epochMillis) {
        var time = Instant.ofEpochMilli(epochMillis).atZone(ZoneOffset.UTC);
        return time.get(IsoFields.WEEK_BASED_YEAR) + "-W" + time.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
    }

    /** A visitor may publish anything to the log. */
    private static long cents(@Nullable String sale) {
        try {
            return sale != null && new JsonObject(sale).getValue("cents") instanceof Number cents
                    ? cents.longValue()
                    : 0;
        } catch (DecodeException notJson) {
            return 0;
        }
    }
}
