package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.Channel;
import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Loads whose sum is far beyond the heap, though each client keeps within its limits. Each case has a crowd of its own. */
record LoadCases(SmallHeap nodes, Crowd crowd) {
    static final int MIB = 1 << 20;

    /** The broker must live through the case, and have all its memory back afterwards. */
    static void run(SmallHeap nodes, String name, Door.Use<LoadCases> load) throws Exception {
        long startNanos = System.nanoTime();
        try (Crowd crowd = new Crowd()) {
            load.run(new LoadCases(nodes, crowd));
        } catch (Exception | AssertionError failure) {
            nodes.assertAlive();
            throw new AssertionError(name + " failed, with " + nodes.memory(), failure);
        }
        nodes.awaitIdleBudget();
        System.out.printf("%s took %d ms%n", name, (System.nanoTime() - startNanos) / 1_000_000);
    }

    private Carrier.Sender sender(Carrier carrier, Address to) throws Exception {
        return crowd.keep(carrier.sender(nodes.next(carrier), to));
    }

    private Carrier.Receiver receiver(Carrier carrier, Address from) throws Exception {
        return crowd.keep(carrier.receiver(nodes.next(carrier), from));
    }

    /** The small message behind the large one shows that no frame was cut short. */
    void fanOut(Carrier carrier, int subscribers, int sizeBytes) throws Exception {
        Topic topic = Topic.of("wide" + carrier);
        Address from = carrier == Carrier.KAFKA ? new Address.Log("wide") : topic;
        if (carrier == Carrier.KAFKA) {
            nodes.rest("PUT", "logs/wide", "{'topics': ['" + topic.name() + "']}");
        }
        List<Carrier.Receiver> receivers = crowd.all(subscribers, number -> receiver(carrier, from));
        List<Future<List<Integer>>> got = crowd.start(
                subscribers,
                number -> List.of(
                        receivers.get(number).nextNumber(),
                        receivers.get(number).nextNumber()));
        Carrier.Sender sender = sender(carrier == Carrier.KAFKA ? Carrier.MQTT : carrier, topic);
        sender.send(Payload.of(1, sizeBytes));
        sender.send(Payload.of(2, 100));
        assertThat(Crowd.results(got)).containsOnly(List.of(1, 2));
    }

    /** Half of the stalled MQTT subscribers take QoS 0, and so lose messages rather than their connections. */
    void stalledSubscribers(int mqttCount, int othersEach) throws Exception {
        Topic topic = Topic.of("busy");
        crowd.all(mqttCount, number -> crowd.keep(new RawMqtt(nodes.next(Carrier.MQTT)).subscribe("busy", number % 2)));
        for (Carrier carrier : Carrier.WITH_QUEUES) {
            java.net.InetSocketAddress way = crowd.stallable(nodes.next(carrier));
            crowd.all(othersEach, number -> crowd.keep(carrier.receiver(way, topic)));
        }
        crowd.stall();
        List<Carrier.Receiver> healthy =
                crowd.all(Carrier.WITH_QUEUES.size(), number -> receiver(Carrier.WITH_QUEUES.get(number), topic));
        Carrier.Sender sender = sender(Carrier.MQTT, topic);
        int window = 50;
        for (int first = 0; first < 2_000; first += window) {
            for (int number = first; number < first + window; number++) {
                sender.send(Payload.of(number, 12_000));
            }
            for (Carrier.Receiver receiver : healthy) {
                for (int number = first; number < first + window; number++) {
                    assertThat(receiver.nextNumber()).isEqualTo(number);
                }
            }
        }
    }

    void logReaders(BrokerProcess broker, int kcats, int othersEach) throws Exception {
        int records = 1_024;
        Address.Log log = new Address.Log("long");
        nodes.rest("PUT", "logs/long", "{'partitions': 16}");
        Carrier.Sender sender = sender(Carrier.REST, log);
        for (int number = 0; number < records; number++) {
            sender.send(Payload.of(number, 64 << 10));
        }
        List<Program> readers = IntStream.range(0, kcats)
                .mapToObj(number -> broker.outside(
                        "kcat",
                        "-C",
                        "-b",
                        nodes.host(number) + ":9092",
                        "-t",
                        "long",
                        "-o",
                        "beginning",
                        "-e",
                        "-q",
                        "-f",
                        "%S\\n",
                        "-X",
                        "check.crcs=true"))
                .toList();
        List<Carrier> others = List.of(Carrier.MQTT, Carrier.AMQP_1_0, Carrier.OPENWIRE, Carrier.REST);
        List<Long> distinct = crowd.all(others.size() * othersEach, number -> {
            Carrier.Receiver receiver = receiver(others.get(number % others.size()), log);
            return take(receiver, records).stream().distinct().count();
        });
        assertThat(distinct).containsOnly((long) records);
        for (Program reader : readers) {
            assertThat(reader.result().lines()).hasSize(records).containsOnly("65536");
        }
    }

    private static List<Integer> take(Carrier.Receiver receiver, int count) throws Exception {
        List<Integer> numbers = new ArrayList<>();
        while (numbers.size() < count) {
            numbers.add(receiver.nextNumber());
        }
        return numbers;
    }

    private static Address placeFor(Carrier carrier, String name) {
        return carrier == Carrier.KAFKA ? new Address.Log(name) : new Address.Queue(name);
    }

    private Address define(Carrier carrier, String name) throws Exception {
        nodes.rest("PUT", (carrier == Carrier.KAFKA ? "logs/" : "queues/") + name, "{}");
        return placeFor(carrier, name);
    }

    /** Clients that were told the limit refuse the message themselves, and those that were not are told by its name. */
    void aMessageThatCouldNeverFitIsRefused() throws Exception {
        byte[] body = Payload.of(1, 63 * MIB);
        for (Carrier carrier : Carrier.values()) {
            Carrier.Sender sender = sender(carrier, define(carrier, "huge"));
            assertThatThrownBy(() -> sender.send(body), "%s", carrier)
                    .isInstanceOf(Exception.class)
                    .satisfies(refusal -> {
                        String said = refusal + " " + refusal.getCause() + (carrier == Carrier.MQTT ? nodes.log() : "");
                        assertThat(said)
                                .containsPattern(
                                        "limits.messageSize|mqtt.maxPacketSize|(?i)max.?(frame|message).?size");
                    });
        }
        assertThat(nodes.status("huge", "messages")).isZero();
    }

    /** Four on each protocol at once, and each is read back by the next protocol. */
    void theLargestMessagesAreStoredInTurn() throws Exception {
        int sizeBytes = nodes.largestBodyBytes();
        List<Carrier> carriers = List.of(Carrier.values());
        List<Address> places = new ArrayList<>();
        for (Carrier carrier : carriers) {
            places.add(define(carrier, "largest" + carrier));
        }
        byte[] body = Payload.of(7, sizeBytes);
        crowd.all(4 * carriers.size(), number -> {
            sender(carriers.get(number / 4), places.get(number / 4)).send(body);
            return true;
        });
        assertThat(crowd.all(carriers.size(), number -> {
                    Carrier reader = carriers.get(number) == Carrier.KAFKA
                            ? Carrier.KAFKA
                            : Carrier.WITH_QUEUES.get((number + 1) % Carrier.WITH_QUEUES.size());
                    return take(receiver(reader, places.get(number)), 4);
                }))
                .containsOnly(List.of(7, 7, 7, 7));
    }

    void readersOfAnInflatedRecordAreServedInTurn(int sizeBytes) throws Exception {
        nodes.rest("PUT", "logs/inflated", "{}");
        byte[] text = new byte[sizeBytes];
        Arrays.fill(text, (byte) 'a');
        crowd.keep(Carrier.kafkaSender(nodes.next(Carrier.KAFKA), new Address.Log("inflated"), "gzip"))
                .send(text);
        List<Future<Integer>> mqtt = crowd.start(
                2,
                number -> receiver(Carrier.MQTT, new Address.Log("inflated"))
                        .bodies()
                        .call()
                        .length);
        assertThat(crowd.all(8, number -> {
                    URI records = URI.create("http://" + nodes.host(number) + ":8080/v1/logs/inflated/records");
                    try (InputStream answer = Nodes.HTTP
                            .send(HttpRequest.newBuilder(records).build(), HttpResponse.BodyHandlers.ofInputStream())
                            .body()) {
                        String json = new String(answer.readAllBytes(), UTF_8);
                        int start = json.indexOf("\"body\":\"") + 8;
                        return json.indexOf('"', start) - start;
                    }
                }))
                .containsOnly(sizeBytes);
        assertThat(Crowd.results(mqtt)).containsOnly(sizeBytes);
    }

    private void fill(String queue, int count) throws Exception {
        Channel channel = Carrier.rabbitChannel(nodes.next(Carrier.AMQP_0_9_1));
        crowd.keep(channel.getConnection()::abort);
        channel.confirmSelect();
        byte[] body = Payload.of(0, 0);
        for (int i = 0; i < count; i++) {
            channel.basicPublish("", queue, null, body);
        }
        channel.waitForConfirmsOrDie();
    }

    /** A consumer that settles is served beside the one that does not, and that one goes on once it settles. */
    void deliveriesPauseForAConsumerThatNeverSettles(int messages) throws Exception {
        nodes.rest("PUT", "queues/hoard", "{}");
        fill("hoard", messages);
        Channel hoarder = Carrier.rabbitChannel(nodes.next(Carrier.AMQP_0_9_1));
        crowd.keep(hoarder.getConnection()::abort);
        AtomicInteger delivered = new AtomicInteger();
        hoarder.basicConsume("hoard", false, (tag, delivery) -> delivered.incrementAndGet(), tag -> {});
        awaitPaused(1);
        long held = nodes.status("hoard", "inFlight");
        Program.awaitUntil(() -> delivered.get() >= held);
        assertThat(held).isBetween(1_000L, messages / 2L);

        for (String url : List.of(
                "amqp://%s:5672?jms.prefetchPolicy.all=2000000",
                "tcp://%s:61616?jms.prefetchPolicy.queuePrefetch=32766")) {
            String address = url.formatted(nodes.host(1));
            jakarta.jms.Connection greedy = crowd.keep((url.startsWith("amqp")
                            ? new org.apache.qpid.jms.JmsConnectionFactory(address)
                            : new org.apache.activemq.ActiveMQConnectionFactory(address))
                    .createConnection());
            jakarta.jms.Session session = greedy.createSession(false, jakarta.jms.Session.CLIENT_ACKNOWLEDGE);
            session.createConsumer(session.createQueue("hoard"));
            greedy.start();
        }
        awaitPaused(3);
        assertThat(take(receiver(Carrier.MQTT, new Address.Queue("hoard")), 10)).containsOnly(0);

        int before = delivered.get();
        hoarder.basicAck(0, true);
        Program.awaitUntil(() -> delivered.get() > before);
    }

    private void awaitPaused(int consumers) {
        Program.awaitUntil(
                java.time.Duration.ofMillis(100),
                () ->
                        NodeProcesses.objects(nodes.rest("GET", "queues/hoard/consumers", "")
                                                .getJsonArray("consumers"))
                                        .stream()
                                        .filter(consumer ->
                                                consumer.getString("state").equals("holds-too-many"))
                                        .count()
                                == consumers);
    }

    /** Each MQTT publisher has all its messages in flight at once, beside pipelined AMQP 0-9-1 publishers. */
    void publishersAreSlowed(int mqttCount, int rabbitCount, int each) throws Exception {
        nodes.rest("PUT", "queues/flood", "{'topics': ['flood']}");
        byte[] body = Payload.of(0, 64 << 10);
        crowd.all(mqttCount + rabbitCount, number -> {
            if (number < mqttCount) {
                RawMqtt client = crowd.keep(new RawMqtt(nodes.next(Carrier.MQTT)));
                for (int i = 0; i < each; i++) {
                    client.publish("flood", 1, false, body);
                }
                for (int i = 0; i < each; i++) {
                    client.awaitAcknowledgement();
                }
            } else {
                Channel channel = Carrier.rabbitChannel(nodes.next(Carrier.AMQP_0_9_1));
                crowd.keep(channel.getConnection()::abort);
                channel.confirmSelect();
                for (int i = 0; i < each; i++) {
                    channel.basicPublish("", "flood", null, body);
                }
                channel.waitForConfirmsOrDie();
            }
            return true;
        });
        assertThat(nodes.status("flood", "messages")).isEqualTo((long) (mqttCount + rabbitCount) * each);
        nodes.rest("DELETE", "queues/flood", "");
    }

    /** They hold all the memory for input between them, so the healthy sender gets through only once some have gone. */
    void sendersThatStopHalfwayGiveWay() throws Exception {
        byte[] body = Payload.of(1, nodes.largestBodyBytes());
        crowd.start(3, number -> {
            crowd.keep(new RawMqtt(Carrier.MQTT.at(nodes.host(0)))).publishHalf("half", body);
            return true;
        });
        Program.awaitUntil(() -> nodes.log().contains("left a message unfinished"));
        crowd.keep(Carrier.MQTT.sender(Carrier.MQTT.at(nodes.host(0)), Topic.of("whole")))
                .send(body);
        assertThat(NodeProcesses.objects(nodes.rest("GET", "disconnects", "").getJsonArray("disconnects")))
                .anySatisfy(ended -> {
                    assertThat(ended.getString("cause")).isEqualTo("memory");
                    assertThat(ended.getString("reason")).contains("limits.inputMemory", "limits.stallTimeout");
                });
    }

    /** Nobody else waits, so the one that has sent half a message keeps its memory. */
    void whoHoldsMemoryIsShown(BrokerProcess broker) throws Exception {
        crowd.keep(new RawMqtt(Carrier.MQTT.at(nodes.host(0)), "a-light-one", false));
        crowd.keep(new RawMqtt(Carrier.MQTT.at(nodes.host(0)), "the-heavy-one", false))
                .publishHalf("half", Payload.of(1, 3 * MIB));
        for (String metric : List.of("used_bytes{part=\"input\"}", "held_bytes{listener=\"mqtt\"}")) {
            Program.awaitUntil(() -> nodes.request(0, "GET", "/metrics", "")
                    .body()
                    .lines()
                    .filter(line -> line.startsWith("crossdock_memory_" + metric))
                    .anyMatch(line -> Double.parseDouble(line.substring(line.indexOf(' '))) > 1.4 * MIB));
        }
        Program list =
                broker.crossdock("connection", "list", "--by-memory", "--url", "http://" + nodes.host(1) + ":8080");
        assertThat(list.result().lines().toList())
                .satisfies(lines -> assertThat(lines.get(0)).contains("MEMORY"))
                .satisfies(lines ->
                        assertThat(lines.get(1)).contains("the-heavy-one").containsPattern(" \\d{7}$"));
        assertThat(list.out() + list.err()).contains("input", "definitions");
    }

    /** Returns how many sessions there are once the broker refuses more. It refuses every other kind of definition too. */
    int definitionsAreRefusedByName() throws Exception {
        AtomicInteger sessions = new AtomicInteger();
        List<String> refusals = crowd.all(32, number -> {
            for (int i = 0; i < 1_000; i++) {
                try (RawMqtt client = new RawMqtt(nodes.next(Carrier.MQTT), "device-" + number + "-" + i, true)) {
                    sessions.incrementAndGet();
                    client.subscribe("devices/" + number + "/" + i + "/#", 1);
                } catch (IOException refused) {
                    return refused.getMessage();
                }
            }
            return "never refused";
        });
        assertThat(refusals).allSatisfy(refusal -> assertThat(refusal).contains("0x97", "limits.definitionMemory"));
        for (String path : List.of("queues/%d", "logs/%d")) {
            assertThat(refusalOf(number -> nodes.request(0, "PUT", "/v1/" + path.formatted(number), "{}")))
                    .contains("limits.definitionMemory");
        }
        try (RawMqtt client = new RawMqtt(nodes.next(Carrier.MQTT))) {
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 10_000; i++) {
                            client.publish("retained/" + i + "/" + "x".repeat(1_000), 1, true, new byte[1]);
                            client.awaitAcknowledgement();
                        }
                    })
                    .hasMessageContainingAll("retained topic", "limits.definitionMemory");
        }
        try (RawMqtt client = new RawMqtt(nodes.next(Carrier.MQTT))) {
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 10_000; i++) {
                            client.subscribe("live/" + i + "/" + "x".repeat(10_000), 0);
                        }
                    })
                    .hasMessageContainingAll("subscription", "limits.definitionMemory");
        }
        return sessions.get();
    }

    private static String refusalOf(Crowd.Task<HttpResponse<String>> request) throws Exception {
        for (int number = 0; number < 100; number++) {
            HttpResponse<String> answer = request.run(number);
            if (answer.statusCode() >= 400) {
                return new JsonObject(answer.body()).getString("detail");
            }
        }
        return "never refused";
    }
}
