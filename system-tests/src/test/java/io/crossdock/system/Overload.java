package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Every kind of load at once, with sizes and pairs of protocols drawn from a seed. Any client but the bystander may be
 * disconnected, and then comes back, as a real one would.
 */
final class Overload {
    private static final int FAN_OUT = 100;
    private static final int FLOODERS = 20;
    private static final Topic WIDE = Topic.of("wide");

    /** What one sender has had acknowledged, and what has come out at the other end. */
    private static final class Stream {
        final Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();
        final Set<Integer> received = ConcurrentHashMap.newKeySet();
        final AtomicInteger lastNumber = new AtomicInteger();

        Set<Integer> missing() {
            Set<Integer> missing = new HashSet<>(acknowledged);
            missing.removeAll(received);
            return missing;
        }
    }

    private final SmallHeap nodes;
    private final Crowd crowd;
    private final Random random;
    private final int largestBytes;
    private final Map<String, Stream> streams = new TreeMap<>();
    private final List<Future<?>> senders = new ArrayList<>();
    private final List<String> faults = new CopyOnWriteArrayList<>();
    private final AtomicLong fannedOut = new AtomicLong();
    private final AtomicLong largeFanOuts = new AtomicLong();
    private final AtomicLong flooded = new AtomicLong();
    private final AtomicLong bystanderTrips = new AtomicLong();
    private final AtomicLong longestTripNanos = new AtomicLong();
    private final AtomicLong reconnects = new AtomicLong();
    private volatile boolean sending = true;
    private volatile boolean receiving = true;

    Overload(SmallHeap nodes, Crowd crowd, long seed) {
        this.nodes = nodes;
        this.crowd = crowd;
        this.random = new Random(seed);
        largestBytes = nodes.largestBodyBytes();
    }

    /** A round ends when every stream, the fan-out, the floods and the bystander have all moved. Returns a summary. */
    String run(int rounds) throws Exception {
        try {
            begin();
            for (int round = 0; round < rounds; round++) {
                awaitProgress();
            }
            sending = false;
            awaitNoFault("the senders to end", () -> senders.stream().allMatch(Future::isDone));
            awaitNoFault(
                    "every acknowledged message",
                    () -> streams.values().stream()
                            .allMatch(stream -> stream.missing().isEmpty()));
            streams.forEach((name, stream) ->
                    assertThat(stream.received).as(name).allMatch(number -> number <= stream.lastNumber.get()));
            return "%d checked messages acknowledged, %d fanned out, %d in floods, %d reconnects; the bystander's longest of %d trips took %d ms"
                    .formatted(
                            streams.values().stream()
                                    .mapToInt(stream -> stream.acknowledged.size())
                                    .sum(),
                            fannedOut.get(),
                            flooded.get(),
                            reconnects.get(),
                            bystanderTrips.get(),
                            longestTripNanos.get() / 1_000_000);
        } finally {
            sending = false;
            receiving = false;
        }
    }

    private void begin() throws Exception {
        startBystander();
        List<Carrier> readers = new ArrayList<>(Carrier.WITH_QUEUES);
        Collections.shuffle(readers, random);
        for (int i = 0; i < readers.size(); i++) {
            nodes.rest("PUT", "queues/checked" + i, "{'maxDeliveries': 0}");
            startStream(Carrier.WITH_QUEUES.get(i), readers.get(i), new Address.Queue("checked" + i));
        }
        for (Carrier writer :
                List.of(Carrier.KAFKA, readers.get(0) == Carrier.AMQP_0_9_1 ? Carrier.REST : readers.get(0))) {
            nodes.rest("PUT", "logs/by" + writer, "{'partitions': 3}");
            startStream(writer, Carrier.KAFKA, new Address.Log("by" + writer));
        }
        startFanOut();
        startStalledReaders();
        startFloods();
    }

    private List<Long> progress() {
        List<Long> counts = new ArrayList<>(List.of(
                largeFanOuts.get(), fannedOut.get() / FAN_OUT, flooded.get() / FLOODERS, bystanderTrips.get() / 10));
        streams.values().forEach(stream -> counts.add((long) stream.received.size()));
        return counts;
    }

    private void awaitProgress() {
        List<Long> before = progress();
        awaitNoFault("progress", () -> {
            List<Long> now = progress();
            return java.util.stream.IntStream.range(0, now.size()).allMatch(i -> now.get(i) > before.get(i));
        });
    }

    private void awaitNoFault(String what, java.util.concurrent.Callable<Boolean> condition) {
        await().atMost(Program.PATIENCE)
                .pollInterval(java.time.Duration.ofMillis(50))
                .failFast(() -> {
                    nodes.assertAlive();
                    assertThat(faults).isEmpty();
                })
                .untilAsserted(() -> assertThat(condition.call())
                        .as("waiting for %s, with %s at %s", what, streams.keySet(), progress())
                        .isTrue());
    }

    /** Most are small, and one in eight is up to the largest that the broker takes. */
    private int drawSize(Random sizes) {
        return sizes.nextInt(8) == 0 ? largestBytes >> sizes.nextInt(3) : 1 << sizes.nextInt(19);
    }

    private Future<?> keepGoing(String name, boolean sender, Door.Use<Random> client) {
        Random own = new Random(random.nextLong());
        return crowd.start(() -> {
            while (sender ? sending : receiving) {
                try {
                    client.run(own);
                } catch (AssertionError wrong) {
                    faults.add(name + ": " + wrong.getMessage());
                    return false;
                } catch (Exception cutOff) {
                    if (receiving) {
                        reconnects.incrementAndGet();
                        System.out.println(name + " starts again after " + cutOff);
                        Clients.pace(100);
                    }
                }
            }
            return true;
        });
    }

    private void startStream(Carrier writer, Carrier reader, Address place) {
        Stream stream = new Stream();
        String name = writer + " to " + reader + " by " + place;
        streams.put(name, stream);
        senders.add(keepGoing(name, true, sizes -> {
            try (Carrier.Sender sender = writer.sender(nodes.next(writer), place)) {
                while (sending) {
                    int number = stream.lastNumber.incrementAndGet();
                    sender.send(Payload.of(number, drawSize(sizes)));
                    stream.acknowledged.add(number);
                    // The disk is not to fill with a backlog.
                    while (sending && stream.acknowledged.size() > stream.received.size() + 8) {
                        Clients.pace(5);
                    }
                }
            }
        }));
        keepReceiving(name, reader, place, stream.received::add);
    }

    private void keepReceiving(String name, Carrier reader, Address from, java.util.function.IntConsumer numbers) {
        keepGoing(name + ", reading", false, unused -> {
            try (Carrier.Receiver receiver = crowd.keep(reader.receiver(nodes.next(reader), from))) {
                while (receiving) {
                    numbers.accept(receiver.nextNumber());
                }
            }
        });
    }

    private void startFanOut() {
        for (int i = 0; i < FAN_OUT; i++) {
            Carrier reader = i < Carrier.WITH_QUEUES.size() ? Carrier.WITH_QUEUES.get(i) : Carrier.MQTT;
            keepReceiving("fan-out to " + reader, reader, WIDE, number -> fannedOut.incrementAndGet());
        }
        senders.add(keepGoing("fan-out", true, sizes -> {
            try (Carrier.Sender sender = Carrier.MQTT.sender(nodes.next(Carrier.MQTT), WIDE)) {
                boolean large = false;
                for (int number = 0; sending; number++) {
                    long before = fannedOut.get();
                    sender.send(Payload.of(number, large ? Math.min(largestBytes, 4 << 20) : 1 << sizes.nextInt(17)));
                    for (int waits = 0;
                            waits < 200 && sending && fannedOut.get() < before + FAN_OUT * 9 / 10;
                            waits++) {
                        Clients.pace(5);
                    }
                    largeFanOuts.addAndGet(large ? 1 : 0);
                    // A large one goes only to a crowd that is there, whose copies of it would not fit.
                    large = !large && fannedOut.get() >= before + FAN_OUT * 9 / 10;
                }
            }
        }));
    }

    /** On every protocol, and a new crowd of them as fast as the floods move. */
    private void startStalledReaders() throws Exception {
        nodes.rest(
                "PUT",
                "queues/flood",
                "{'topics': ['flood'], 'maxBytes': '32MiB', 'overflow': 'drop-oldest', 'deadLetterQueue': ''}");
        senders.add(keepGoing("stalled readers", true, sizes -> {
            try (Crowd stalled = new Crowd()) {
                for (Carrier carrier : Carrier.values()) {
                    InetSocketAddress way = stalled.stallable(nodes.next(carrier));
                    if (carrier != Carrier.KAFKA) {
                        stalled.keep(carrier.receiver(way, WIDE));
                        stalled.keep(carrier.receiver(way, new Address.Queue("flood")));
                    }
                }
                stalled.stall();
                for (int i = 0; i < 40; i++) {
                    stalled.keep(new RawMqtt(nodes.next(Carrier.MQTT)))
                            .subscribe(
                                    List.of("wide", "flood", "$queue/flood", "$log/byKAFKA;from=earliest")
                                            .get(i % 4),
                                    sizes.nextInt(2));
                }
                RawMqtt half = stalled.keep(new RawMqtt(nodes.next(Carrier.MQTT)));
                byte[] body = Payload.of(0, largestBytes >> sizes.nextInt(3));
                stalled.start(() -> {
                    half.publishHalf("flood", body);
                    return true;
                });
                for (long until = flooded.get() + 5_000; sending && flooded.get() < until; ) {
                    Clients.pace(50);
                }
            }
        }));
    }

    private void startFloods() {
        for (int i = 0; i < FLOODERS; i++) {
            senders.add(keepGoing("flood", true, sizes -> {
                try (RawMqtt client = crowd.keep(new RawMqtt(nodes.next(Carrier.MQTT)))) {
                    while (sending) {
                        byte[] body = Payload.of(0, 64 << sizes.nextInt(11));
                        int burst = 1 + sizes.nextInt(60);
                        for (int sent = 0; sent < burst; sent++) {
                            client.publish("flood", 1, false, body);
                        }
                        for (int answered = 0; answered < burst; answered++) {
                            client.awaitAcknowledgement();
                            flooded.incrementAndGet();
                        }
                    }
                }
            }));
        }
    }

    /** It sends small messages to itself through a topic and a queue, on connections that must last. */
    private void startBystander() throws Exception {
        nodes.rest("PUT", "queues/bystander", "{'topics': ['bystander']}");
        Topic topic = Topic.of("bystander");
        Carrier.Sender sender = crowd.keep(Carrier.MQTT.sender(nodes.next(Carrier.MQTT), topic));
        Carrier.Receiver live = crowd.keep(Carrier.MQTT.receiver(nodes.next(Carrier.MQTT), topic));
        Carrier.Receiver queued =
                crowd.keep(Carrier.AMQP_0_9_1.receiver(nodes.next(Carrier.AMQP_0_9_1), new Address.Queue("bystander")));
        senders.add(crowd.start(() -> {
            try {
                for (int number = 0; sending; number++) {
                    long startNanos = System.nanoTime();
                    sender.send(Payload.of(number, 200));
                    assertThat(List.of(live.nextNumber(), queued.nextNumber())).containsOnly(number);
                    longestTripNanos.accumulateAndGet(System.nanoTime() - startNanos, Math::max);
                    bystanderTrips.incrementAndGet();
                    Clients.pace(5);
                }
            } catch (Exception | AssertionError failure) {
                faults.add("the bystander: " + failure);
            }
            return true;
        }));
    }
}
