package io.crossdock.benchmarks.mqtt;

import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.Reactor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLContext;

/** Sets up MQTT clients on one reactor, then hands them to one thread of the load. */
public final class MqttTraffic {
    /** About 700 KiB on the wire: enough to keep a broker busy, too little to make it drop messages. */
    private static final int MAX_LEAD = 8192;

    private static final int QOS_1_IN_FLIGHT = 64;
    private static final int QUEUE_PAYLOAD_BYTES = 1024;
    private static final int QUEUE_IN_FLIGHT = 200;
    private static final int BATCH_BYTES = 128 << 10;
    private static final int FILTERS_PER_PACKET = 100;
    /** Stays under the shortest listen backlog among the peers. */
    private static final int CONNECTS_AT_ONCE = 50;

    private final InetSocketAddress address;
    private final Load load;
    private final Reactor reactor;
    private final String run = Payloads.uniqueName();
    private int clients;
    private int topicsEach = 1;
    private int inFlight = QOS_1_IN_FLIGHT;
    private int maxLead = MAX_LEAD;
    private boolean clean = true;

    public MqttTraffic(InetSocketAddress address, Load load) throws IOException {
        this.address = address;
        this.load = load;
        reactor = load.own(new Reactor());
    }

    /** Starts publishers at full speed, each on a topic of its own with that many subscribers. */
    public void flood(int publishers, int subscribersEach, int qos) throws IOException {
        List<Channel> channels = new ArrayList<>();
        for (int i = 0; i < publishers; i++) {
            channels.add(channel(i, subscribersEach, qos));
        }
        load.drive(reactor, () -> {
            boolean more = false;
            for (Channel channel : channels) {
                long room = maxLead - channel.lead();
                if (qos > 0) {
                    room = Math.min(room, inFlight - channel.publisher.unacknowledged());
                }
                int count = channel.publish(room);
                more |= count > 0 && count < room;
            }
            return more;
        });
    }

    /** Starts QoS 1 publishers on one topic, for a consumer of another protocol that counts the deliveries. */
    public void feed(int publishers, String topic) throws IOException {
        List<MqttClient> feeders = new ArrayList<>();
        List<byte[]> templates = new ArrayList<>();
        for (int i = 0; i < publishers; i++) {
            feeders.add(connect("pub", BATCH_BYTES));
            templates.add(MqttFrames.publish(topic, 1, Payloads.template(MqttClient.PAYLOAD_BYTES, i)));
        }
        awaitReady(feeders);
        load.drive(reactor, () -> {
            for (int i = 0; i < publishers && load.lead() < Load.MAX_LEAD_BYTES / MqttClient.PAYLOAD_BYTES; i++) {
                int count =
                        feeders.get(i).publish(QOS_1_IN_FLIGHT - feeders.get(i).unacknowledged(), templates.get(i));
                load.expectDeliveries(count);
                load.expectConfirmations(count);
            }
            return false;
        });
    }

    /** Starts a QoS 1 consumer of one of Crossdock's queues, and returns the queue. */
    public String readQueue() throws IOException {
        String queue = "bench-" + run;
        subscriber("$queue/" + queue, 1).withPayloadBytes(QUEUE_PAYLOAD_BYTES);
        load.drive(reactor, () -> false);
        return queue;
    }

    /** Starts a QoS 1 producer with the payload and the window of the AMQP 1.0 one. */
    public void feedQueue(String queue) throws IOException {
        MqttClient producer = connect("pub", 2 * BATCH_BYTES).withPayloadBytes(QUEUE_PAYLOAD_BYTES);
        awaitReady(List.of(producer));
        byte[] template = MqttFrames.publish("$queue/" + queue, 1, Payloads.template(QUEUE_PAYLOAD_BYTES, 0));
        load.drive(reactor, () -> {
            long room = Load.MAX_LEAD_BYTES / QUEUE_PAYLOAD_BYTES - load.lead();
            int count = producer.publish(
                    Math.max(0, Math.min(room, QUEUE_IN_FLIGHT - producer.unacknowledged())), template);
            load.expectDeliveries(count);
            load.expectConfirmations(count);
            return false;
        });
    }

    /** Starts one publisher that sends a message when the last has arrived, and records how long each took. */
    public void oneAtATime() throws IOException {
        Channel channel = channel(0, 1, 0);
        AtomicLong sentNanos = new AtomicLong();
        load.drive(reactor, () -> {
            if (channel.lead() == 0) {
                if (channel.publisher.sent() > 0) {
                    load.latencyNanos().recordValue(System.nanoTime() - sentNanos.get());
                }
                sentNanos.set(System.nanoTime());
                channel.publish(1);
            }
            return false;
        });
    }

    /** Each publisher also stays close to its subscriber, so that no broker's limit on a session's queue drops anything. */
    public MqttTraffic withOneInFlight() {
        inFlight = 1;
        maxLead = QOS_1_IN_FLIGHT;
        return this;
    }

    public MqttTraffic withTls(SSLContext context) {
        reactor.useTls(context);
        return this;
    }

    public MqttTraffic withPersistentSessions() {
        clean = false;
        return this;
    }

    /** Makes each publisher go round that many topics, which its subscribers take with a wildcard. */
    public MqttTraffic withTopics(int each) {
        topicsEach = each;
        return this;
    }

    /** Adds a subscriber to the first publisher's topic that never reads. */
    public MqttTraffic withStalledSubscriber() throws IOException {
        subscriber(topic(0), 0).stopReading();
        return this;
    }

    /** Adds connections whose subscriptions share the first level of the measured topics, yet match none of them. */
    public MqttTraffic withIdleSubscribers(int connections, int subscriptionsEach) throws IOException {
        int subscriptions = 0;
        int filtersPerPacket = Math.min(subscriptionsEach, FILTERS_PER_PACKET);
        for (int connected = 0; connected < connections; connected += CONNECTS_AT_ONCE) {
            List<MqttClient> group = new ArrayList<>();
            while (group.size() < Math.min(CONNECTS_AT_ONCE, connections - connected)) {
                group.add(connect("idle", 64 * (1 + filtersPerPacket)));
            }
            awaitReady(group);
            for (int done = 0; done < subscriptionsEach; done += filtersPerPacket) {
                for (MqttClient client : group) {
                    List<String> filters = new ArrayList<>();
                    while (filters.size() < Math.min(filtersPerPacket, subscriptionsEach - done)) {
                        filters.add(idleFilter(subscriptions++));
                    }
                    client.subscribe(filters, 0);
                }
                awaitReady(group);
            }
        }
        return this;
    }

    public void requireConnected() throws IOException {
        reactor.requireConnected();
    }

    /** Every filter is distinct, and a tenth have a wildcard. */
    static String idleFilter(int number) {
        return switch (number % 20) {
            case 9 -> "b/+/w" + number;
            case 19 -> "b/site-" + number + "/#";
            default -> "b/site-" + number / 100 + "/s" + number % 100;
        };
    }

    private String topic(int publisher) {
        return "b/" + run + "/" + publisher;
    }

    private Channel channel(int number, int subscribers, int qos) throws IOException {
        MqttClient[] receivers = new MqttClient[subscribers];
        for (int i = 0; i < subscribers; i++) {
            receivers[i] = subscriber(topic(number) + (topicsEach > 1 ? "/+" : ""), qos);
        }
        MqttClient publisher = connect("pub", BATCH_BYTES);
        awaitReady(List.of(publisher));
        byte[] payload = Payloads.template(MqttClient.PAYLOAD_BYTES, number);
        byte[][] templates = new byte[topicsEach][];
        Arrays.setAll(
                templates,
                i -> MqttFrames.publish(topic(number) + (topicsEach > 1 ? "/" + (1_000_000 + i) : ""), qos, payload));
        return new Channel(load, publisher, receivers, templates);
    }

    private MqttClient subscriber(String topic, int qos) throws IOException {
        // Room for the PUBACK of every message that can be on its way.
        MqttClient client = connect("sub", 8 * MAX_LEAD);
        awaitReady(List.of(client));
        client.subscribe(List.of(topic), qos);
        awaitReady(List.of(client));
        return client;
    }

    private MqttClient connect(String role, int outputBytes) throws IOException {
        return new MqttClient(reactor, address, load, role + clients++, outputBytes, clean);
    }

    private void awaitReady(List<MqttClient> group) throws IOException {
        reactor.await("CONNACK or SUBACK", () -> group.stream().allMatch(MqttClient::ready));
    }

    private record Channel(Load load, MqttClient publisher, MqttClient[] subscribers, byte[][] templates) {
        /** Messages sent that the slowest subscriber has yet to read. */
        long lead() {
            long slowest = Long.MAX_VALUE;
            for (MqttClient subscriber : subscribers) {
                slowest = Math.min(slowest, subscriber.received());
            }
            return publisher.sent() - slowest;
        }

        int publish(long limit) {
            int count = publisher.publish(limit, templates);
            load.expectDeliveries((long) count * subscribers.length);
            if (MqttFrames.qos(templates[0][0]) > 0) {
                load.expectConfirmations(count);
            }
            return count;
        }
    }
}
