package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Address;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.fixtures.Brokers;
import io.crossdock.system.crossing.LoopbackCollector.Seen;
import io.opentelemetry.proto.trace.v1.Status;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The spans that a collector receives. With {@code -Dcrossdock.nodes=3}, senders, shards and receivers are on different nodes. */
class TracingTest {
    private static final String SENDER = "b7ad6b7169203331";
    private static final String SECRET = "a-secret-body";
    private static final AtomicInteger TRACES = new AtomicInteger();
    private static final Map<Protocol, Party> PARTIES = new EnumMap<>(Protocol.class);

    private static LoopbackCollector collector;
    private static Brokers broker;

    @BeforeAll
    static void start(@TempDir Path data) {
        collector = new LoopbackCollector();
        broker = Brokers.start(Settings.parse(
                Map.of(
                        "data", data.toString(),
                        "freePorts", "true",
                        "storage.reserve", "0",
                        "tracing.endpoint", collector.url(),
                        "tracing.headers", "Authorization=Basic%20a+b/c=",
                        "tracing.timeout", "2s",
                        "tracing.buffer", "256KiB"),
                Broker.settings()));
    }

    @AfterAll
    static void stop() throws Exception {
        for (Party party : PARTIES.values()) {
            party.close();
        }
        broker.close();
        collector.close();
        assertThat(collector.all()).extracting(Seen::id).doesNotHaveDuplicates();
        assertThat(collector.all()).allSatisfy(seen -> {
            assertThat(seen.span().toString()).doesNotContain(SECRET).doesNotContain("reply");
            assertThat(seen.span().getEndTimeUnixNano())
                    .isGreaterThanOrEqualTo(seen.span().getStartTimeUnixNano());
        });
    }

    private static Party party(Protocol protocol) {
        return PARTIES.computeIfAbsent(protocol, key -> key.connect(broker.port(key.listener)));
    }

    private static String newTrace() {
        return "%032x".formatted(TRACES.incrementAndGet());
    }

    private static String traceparent(String trace) {
        return "00-" + trace + "-" + SENDER + "-01";
    }

    private static Parcel parcel(String traceparent) {
        Parcel parcel = new Parcel(SECRET);
        parcel.properties.putAll(Map.of("traceparent", traceparent, "tracestate", "a=1,b=2", "password", SECRET));
        return parcel;
    }

    private static JsonObject rest(String method, String path, String json, String... headers) {
        return RestParty.json(
                RestParty.request(broker.port("http"), method, "/v1/" + path, json.replace('\'', '"'), headers));
    }

    /** Each span as the names from the sender's span down to it. It fails if a parent is missing. */
    private static List<String> paths(List<Seen> spans) {
        return spans.stream().map(span -> path(span, spans)).toList();
    }

    private static String path(Seen span, List<Seen> all) {
        return span.parent().equals(SENDER)
                ? span.span().getName()
                : all.stream()
                                .filter(each -> each.id().equals(span.parent()))
                                .findAny()
                                .map(parent -> path(parent, all))
                                .orElse("(missing)")
                        + " > " + span.span().getName();
    }

    private static List<Seen> assertTrace(String trace, String... paths) {
        List<Seen> spans = collector.awaited(trace, paths.length);
        assertThat(paths(spans)).containsExactlyInAnyOrder(paths);
        return spans;
    }

    private static Seen named(List<Seen> spans, String name) {
        return spans.stream()
                .filter(seen -> seen.span().getName().equals(name))
                .findAny()
                .orElseThrow();
    }

    @Test
    void oneTraceRunsFromAnMqttDeviceThroughAJmsServiceToKafka() throws Exception {
        rest("PUT", "queues/readings", "{'topics': ['ovens/#']}");
        rest("PUT", "logs/alarms", "{}");
        String trace = newTrace();
        party(Protocol.MQTT_5).send(Topic.of("ovens/7"), parcel(traceparent(trace)));
        long sentMicros = System.currentTimeMillis() * 1_000;
        Parcel reading;
        try (Party.Inbox service = party(Protocol.JMS_ARTEMIS).receive(new Address.Queue("readings"))) {
            reading = service.next();
        }
        assertThat(reading.properties).isEqualTo(parcel(traceparent(trace)).properties);
        party(Protocol.JMS_ARTEMIS).send(new Address.Log("alarms"), reading);
        try (Party.Inbox analytics = party(Protocol.KAFKA).receive(new Address.Log("alarms"))) {
            assertThat(analytics.next().properties).containsEntry("traceparent", traceparent(trace));
        }

        List<Seen> spans = assertTrace(
                trace,
                "accept ovens/7",
                "accept ovens/7 > route ovens/7",
                "accept ovens/7 > wait readings",
                "accept ovens/7 > wait readings > deliver readings",
                "accept ovens/7 > wait readings > settle readings",
                "accept alarms",
                "accept alarms > route alarms",
                "deliver alarms");
        assertThat(named(spans, "accept ovens/7").attributes())
                .containsEntry("service.name", "crossdock")
                .containsEntry("service.namespace", "default")
                .containsEntry("messaging.system", "crossdock")
                .containsEntry("messaging.operation.type", "receive")
                .containsEntry("messaging.destination.name", "ovens/7")
                .containsEntry("network.protocol.name", "mqtt");
        assertThat(named(spans, "route ovens/7").attributes()).containsEntry("crossdock.route", "to queue://readings");
        assertThat(named(spans, "deliver alarms").attributes())
                .containsEntry("network.protocol.name", "kafka")
                .containsEntry("crossdock.offset", "0");
        var wait = named(spans, "wait readings").span();
        assertThat(sentMicros * 1_000).isBetween(wait.getStartTimeUnixNano() - 1_000_000, wait.getEndTimeUnixNano());
        assertThat(spans)
                .allSatisfy(seen -> assertThat(seen.span().getTraceState()).isEqualTo("a=1,b=2"));
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"MQTT_3", "KAFKA"})
    @DisabledIfSystemProperty(named = "crossdock.nodes", matches = "3", disabledReason = "One node shows all of it")
    void eachProtocolsSamplingIsFollowed(Protocol protocol) throws Exception {
        Address queue = new Address.Queue(Stage.unique("q"));
        rest("PUT", "queues/" + queue.name(), "{}");
        String unsampled = newTrace();
        String trace = newTrace();
        party(protocol).send(queue, parcel("00-" + unsampled + "-" + SENDER + "-00"));
        party(protocol).send(queue, parcel("00-" + unsampled + "-0000000000000000-01"));
        party(protocol).send(queue, parcel(traceparent(trace)));
        try (Party.Inbox inbox = party(Protocol.JMS_OPENWIRE).receive(queue)) {
            for (int i = 0; i < 3; i++) {
                inbox.next();
            }
        }
        assertThat(paths(collector.awaited(trace, 5)))
                .contains("accept %1$s > wait %1$s > deliver %1$s".formatted(queue.name()));
        assertThat(collector.of(unsampled)).isEmpty();
    }

    @Test
    void aCompressedKafkaRecordIsFollowedToAQueueAndALiveSubscriber() throws Exception {
        rest("PUT", "logs/sales", "{}");
        rest("PUT", "queues/billing", "{'topics': ['sales']}");
        String trace = newTrace();
        Map<String, Object> config =
                Map.of("bootstrap.servers", "127.0.0.1:" + broker.port("kafka"), "compression.type", "gzip");
        try (Party.Inbox live = party(Protocol.MQTT_5).receive(Topic.of("sales"));
                var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            var record = new ProducerRecord<String, String>("sales", SECRET);
            record.headers().add("traceparent", traceparent(trace).getBytes(UTF_8));
            producer.send(new ProducerRecord<>("sales", "not sampled"));
            producer.send(record).get();
            live.next();
            live.next();
        }
        try (Party.Inbox billing = party(Protocol.REST).receive(new Address.Queue("billing"))) {
            billing.next();
            billing.next();
        }
        List<Seen> spans = assertTrace(
                trace,
                "accept sales",
                "route sales",
                "deliver sales",
                "wait billing",
                "wait billing > deliver billing",
                "wait billing > settle billing");
        assertThat(named(spans, "accept sales").attributes()).containsEntry("crossdock.offset", "1");
    }

    @Test
    void eachAttemptOfATransactionShowsUntilTheMessageIsADeadLetter() throws Exception {
        rest("PUT", "queues/jobs", "{'maxDeliveries': 2, 'deadLetterQueue': 'failed', 'retryDelay': '0s'}");
        String trace = newTrace();
        try (var jms = new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(
                        "tcp://127.0.0.1:" + broker.port("openwire"));
                var context = jms.createContext(jakarta.jms.JMSContext.SESSION_TRANSACTED)) {
            context.createProducer()
                    .setProperty("traceparent", traceparent(trace))
                    .send(context.createQueue("jobs"), SECRET);
            context.commit();
            var jobs = context.createConsumer(context.createQueue("jobs"));
            for (int attempt = 0; attempt < 2; attempt++) {
                assertThat(jobs.receive(Party.PATIENCE_MILLIS)).isNotNull();
                context.rollback();
            }
            assertThat(context.createConsumer(context.createQueue("failed")).receive(Party.PATIENCE_MILLIS))
                    .isNotNull();
            context.commit();
        }
        String wait = "accept jobs > wait jobs";
        String dead = "accept jobs > dead-letter failed";
        List<Seen> spans = assertTrace(
                trace,
                "accept jobs",
                "accept jobs > route jobs",
                wait,
                wait + " > deliver jobs",
                wait + " > settle jobs",
                wait,
                wait + " > deliver jobs",
                wait + " > settle jobs",
                dead,
                dead + " > wait failed",
                dead + " > wait failed > deliver failed",
                dead + " > wait failed > settle failed");
        assertThat(named(spans, "dead-letter failed").attributes()).containsEntry("error.type", "delivery-limit");
        assertThat(named(spans, "settle jobs").span().getStatus().getCode())
                .isEqualTo(Status.StatusCode.STATUS_CODE_ERROR);
        assertThat(named(spans, "settle failed").attributes()).containsEntry("crossdock.settlement", "accept");
    }

    @Test
    void aRefusalAnExpiryAndASchemaShowTheirCauseButNotTheirText() throws Exception {
        rest("PUT", "queues/strict", "{}");
        rest("PUT", "queues/brief", "{'messageTtl': '20ms', 'deadLetterQueue': 'late', 'deadLetterExpired': true}");
        rest("PUT", "schemas/strict", "{'address': 'queue://strict', 'schema': {'type': 'object'}}");
        String refused = newTrace();
        String expired = newTrace();
        assertThatThrownBy(() -> party(Protocol.STOMP).send(new Address.Queue("strict"), parcel(traceparent(refused))));
        PARTIES.remove(Protocol.STOMP).close();
        party(Protocol.REST).send(new Address.Queue("brief"), parcel(traceparent(expired)));
        assertThat(assertTrace(refused, "accept strict").get(0).attributes()).containsEntry("error.type", "invalid");
        List<Seen> spans = assertTrace(
                expired,
                "accept brief",
                "accept brief > route brief",
                "accept brief > wait brief",
                "accept brief > dead-letter late");
        assertThat(named(spans, "dead-letter late").attributes()).containsEntry("error.type", "expired");
    }

    @Test
    void aNamespacesSpansNameNothingOfAnother() {
        rest("PUT", "namespaces/erp", "{}");
        rest("PUT", "namespaces/shop", "{}");
        rest(
                "PUT",
                "shares/prices",
                "{'from': 'erp', 'address': 'topic://internal/#', 'to': 'shop', 'as': 'topic://prices/#'}");
        rest("PUT", "queues/catalogue", "{'topics': ['prices/#']}", "Crossdock-Namespace", "shop");
        String trace = newTrace();
        rest("POST", "topics/internal/1", SECRET, "Crossdock-Namespace", "erp", "traceparent", traceparent(trace));
        rest("POST", "queues/catalogue/receive?ack=auto&max=1&wait=30s", "", "Crossdock-Namespace", "shop");
        List<Seen> spans = collector.awaited(trace, 6);
        assertThat(spans)
                .extracting(seen -> seen.attributes().get("service.namespace") + ": "
                        + seen.span().getName())
                .containsExactlyInAnyOrder(
                        "erp: accept internal/1",
                        "erp: route internal/1",
                        "shop: route prices/1",
                        "shop: wait catalogue",
                        "shop: deliver catalogue",
                        "shop: settle catalogue");
        assertThat(spans)
                .allSatisfy(seen -> assertThat(seen.span().toString())
                        .doesNotContain(
                                seen.attributes().get("service.namespace").equals("erp") ? "catalogue" : "internal"));
    }

    @Test
    @DisabledIfSystemProperty(named = "crossdock.nodes", matches = "3", disabledReason = "One node shows all of it")
    void aCollectorThatIsSilentGoneOrRefusingCostsOnlySpans() throws Exception {

        rest("PUT", "queues/flooded", "{}");
        String flood = newTrace();

        collector.status = LoopbackCollector.SILENT;
        try {
            int[] sent = {0};
            await().atMost(Stage.PATIENCE)
                    .pollInterval(java.time.Duration.ofMillis(1))
                    .until(() -> {
                        for (int i = 0; i < 50; i++, sent[0]++) {
                            party(Protocol.MQTT_5).send(new Address.Queue("flooded"), parcel(traceparent(flood)));
                        }
                        return dropped() > 0 && collector.refused.get() > 0;
                    });
            assertThat(broker.call(session -> session.queues().describe("flooded"))
                            .messages())
                    .isEqualTo(sent[0]);
            long flooded = dropped();

            collector.close();
            party(Protocol.MQTT_5).send(new Address.Queue("flooded"), parcel(traceparent(flood)));
            await().atMost(Stage.PATIENCE).until(() -> dropped() > flooded + 2);
            collector.status = 200;
            collector.reopen();

            long before = dropped();
            collector.status = 400;
            rest("POST", "topics/a", "", "traceparent", traceparent(newTrace()));
            await().atMost(Stage.PATIENCE).until(() -> dropped() >= before + 2);
        } finally {
            collector.status = 200;
        }
        String later = newTrace();
        await().atMost(Stage.PATIENCE).until(() -> {
            rest("POST", "topics/a", "", "traceparent", traceparent(later));
            return !collector.of(later).isEmpty();
        });
    }

    private static long dropped() {
        return broker.counters().get("tracing.spans.dropped");
    }

    @ParameterizedTest
    @CsvSource({
        "tracing.endpoint, collector:4318",
        "tracing.endpoint, http://me:pw@collector",
        "tracing.headers, Bearer pw",
        "tracing.headers, a=pw%0d%0ab"
    })
    @DisabledIfSystemProperty(named = "crossdock.nodes", matches = "3", disabledReason = "One node shows all of it")
    void aMistakeInTheSettingsStopsTheStart(String key, String value) {
        assertThatThrownBy(() -> Broker.start(Settings.parse(Map.of(key, value), Broker.settings())))
                .hasMessageContaining(key + ": it must be")
                .hasMessageNotContaining("pw");
    }
}
