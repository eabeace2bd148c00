package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import io.crossdock.system.Door.Login;
import io.crossdock.system.crossing.Parcel;
import io.crossdock.system.crossing.Party;
import io.crossdock.system.crossing.Protocol;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** The clients of the soak, at a fixed pace. All that they store has a limit or an expiry, so the broker need not grow. */
final class SoakLoad implements AutoCloseable {
    static final List<String> SETTINGS = List.of(
            "limits.messageSize=1MiB",
            "limits.liveBuffer=1MiB",
            "mqtt.maxSessionExpiry=20s",
            "kafka.idleRetention=20s",
            "replies.lifetime=20s",
            "tls.certificate=server.pem",
            "tls.key=server.key");

    private static final String QUEUE =
            "{'maxBytes': '4MiB', 'maxMessages': 200, 'overflow': 'drop-oldest', 'maxDeliveries': 0, 'topics': [%s]}";
    private static final String LOG =
            "{'retention': '30s', 'segmentBytes': '1MiB', 'segmentAge': '10s', 'producerExpiry': '20s', 'topics': [%s]}";
    private static final Set<String> ACTIONS = Set.of(
            "send to a topic", "send to a queue", "send to a log", "subscribe", "consume", "browse", "read a log");

    /** These get a new name each time, and must leave nothing behind. */
    private static final Set<String> NAMING_ACTIONS =
            Set.of("share a subscription", "take a name exclusively", "use a transactional id", "use a group");

    private static final long STALL_MILLIS = 35_000;
    private static final long DISCARD_MILLIS = 5_000;

    private interface Step {
        void run(int turn) throws Exception;
    }

    final Map<String, Long> done = new ConcurrentSkipListMap<>();
    final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    private final BrokerProcess broker;
    private final Certificates certificates;
    private final List<Thread> threads = new ArrayList<>();
    private final List<AutoCloseable> lasting = new ArrayList<>();
    private volatile boolean running = true;

    SoakLoad(BrokerProcess broker, Certificates certificates) {
        this.broker = broker;
        this.certificates = certificates;
    }

    void start() throws Exception {
        define("churn", "");
        define("bulk", "'bulk'");
        List<Protocol> all = List.of(Protocol.values());
        for (Protocol protocol : all) {
            steady(protocol, all.get((all.indexOf(protocol) + 1) % all.size()));
            if (protocol != Protocol.KAFKA) {
                repeat("stalled consumers", 100, turn -> stall(protocol, turn + all.indexOf(protocol)));
            }
        }
        bulk();
        repeat("visits", 250, turn -> visit(all.get(turn % all.size()), turn));
        errands();
        repeat("abandoned sessions", 500, this::abandonSession);
        repeat("oversized messages", 700, this::sendOversized);
        repeat("junk connections", 100, this::sendJunk);
    }

    private void define(String name, String topics) throws Exception {
        broker.rest("PUT", "/v1/queues/" + name, QUEUE.formatted(topics).replace('\'', '"'));
        broker.rest("PUT", "/v1/logs/" + name, LOG.formatted(topics).replace('\'', '"'));
    }

    /** A failure is kept for the end, so that one run shows them all. */
    private void repeat(String name, long pauseMillis, Step step) {
        done.put(name, 0L);
        Thread thread = new Thread(() -> {
            for (int turn = 0; running; turn++) {
                try {
                    step.run(turn);
                    done.merge(name, 1L, Long::sum);
                } catch (Exception | AssertionError e) {
                    failures.add(new AssertionError(name + ", turn " + turn + ": " + e, e));
                    System.out.println(name + ", turn " + turn + " failed: " + e);
                }
                Clients.pace(pauseMillis);
            }
        });
        thread.setName(name);
        thread.setDaemon(true);
        thread.start();
        threads.add(thread);
    }

    private Party connect(Protocol protocol) {
        Party party = protocol.connect(broker.port(protocol.listener));
        lasting.add(party);
        return party;
    }

    /** Connections that last the whole run, and check each message. */
    private void steady(Protocol from, Protocol to) throws Exception {
        String name = "steady-" + from;
        define(name, "");
        Address address =
                from == Protocol.KAFKA || to == Protocol.KAFKA ? new Address.Log(name) : new Address.Queue(name);
        Party sender = connect(from);
        Party.Inbox inbox = connect(to).receive(address);
        repeat("checked messages", 200, turn -> {
            String body = turn + "x".repeat(turn * 37 % 2_000);
            sender.send(address, new Parcel(body));
            assertThat(inbox.next().text()).isEqualTo(body);
        });
    }

    /** The traffic that the slow consumers cannot keep up with. */
    private void bulk() throws Exception {
        Party sender = connect(Protocol.AMQP_0_9_1);
        repeat("bulk messages", 200, turn -> sender.send(Topic.of("bulk"), new Parcel("b".repeat(128 << 10))));
        Party.Inbox queue = connect(Protocol.JMS_OPENWIRE).receive(new Address.Queue("bulk"));
        Party.Inbox log = connect(Protocol.KAFKA).receive(new Address.Log("bulk"));
        repeat(
                "slow reads",
                500,
                turn -> assertThat((turn % 2 == 0 ? queue : log).next().text()).hasSize(128 << 10));
    }

    private Relay relay(Protocol protocol, BooleanSupplier stalled) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        InetSocketAddress target = new InetSocketAddress(loopback, broker.port(protocol.listener));
        return new Relay(new InetSocketAddress(loopback, 0), () -> target, (from, to) -> stalled.getAsBoolean());
    }

    /** Subscribes, stops reading its socket, and in the end vanishes. */
    private void stall(Protocol protocol, int turn) throws Exception {
        AtomicBoolean stalled = new AtomicBoolean();
        Party party;
        try (Relay relay = relay(protocol, stalled::get)) {
            party = protocol.connect(relay.port());
            party.receive(List.of(Topic.of("bulk"), new Address.Queue("bulk"), new Address.Log("bulk"))
                    .get(turn % 3));
            stalled.set(true);
            for (long waited = 0; running && waited < STALL_MILLIS; waited += 500) {
                Clients.pace(500);
            }
        }
        discard(party);
    }

    /** A client whose socket ends while it closes may wait for ever, which must not hold up the load. */
    private static void discard(Party cutOff) throws InterruptedException {
        Thread closing = new Thread(() -> {
            try {
                cutOff.close();
            } catch (Exception expected) {
                // Most clients complain that their connection has gone.
            }
        });
        closing.setDaemon(true);
        closing.start();
        closing.join(DISCARD_MILLIS);
        if (closing.isAlive()) {
            System.out.println("a cut-off client is still closing: " + List.of(closing.getStackTrace()));
        }
    }

    /** Connects, hears its own message on a new topic, and leaves, every other time without a goodbye. */
    private void visit(Protocol protocol, int turn) throws Exception {
        Party party;
        try (Relay relay = relay(protocol, () -> false)) {
            party = protocol.connect(relay.port());
            if (protocol == Protocol.KAFKA) {
                party.send(new Address.Log("churn"), new Parcel("hello"));
            } else {
                Topic own = Topic.of("visits/" + turn);
                Party.Inbox inbox = party.receive(own);
                party.send(own, new Parcel("hello"));
                assertThat(inbox.next().text()).isEqualTo("hello");
            }
            if (turn / Protocol.values().length % 2 == 0) {
                party.close();
                return;
            }
        }
        discard(party);
    }

    private Login login(Door door) {
        return new Login(broker::port, door == Door.AMQP_0_9_1 ? "guest" : null, "guest");
    }

    /** One action on a connection of its own, in the clear and over TLS. */
    private void errands() throws Exception {
        List<Step> errands = new ArrayList<>();
        for (Door door : Door.values()) {
            List<Login> logins = door == Door.REST
                    ? List.of(login(door))
                    : List.of(login(door), login(door).overTls(certificates, null));
            for (Login login : logins) {
                new TreeMap<>(door.actions(login)).forEach((name, action) -> {
                    if (NAMING_ACTIONS.contains(name)) {
                        errands.add(turn -> action.run("errand" + turn));
                    } else if (ACTIONS.contains(name) || name.equals("use temporary destinations")) {
                        errands.add(turn -> action.run("churn"));
                    }
                });
            }
        }
        repeat("errands", 300, turn -> errands.get(turn % errands.size()).run(turn));
    }

    private void abandonSession(int turn) throws Exception {
        Login login = login(Door.MQTT);
        var options = login.mqttOptions();
        options.setCleanSession(false);
        var client = login.mqtt("abandoned" + turn, options);
        Door.subscribe(client, "churn/#");
        Door.hangUp(client);
        client.close();
    }

    private void sendOversized(int turn) {
        Door door = List.of(Door.values()).get(turn % Door.values().length);
        Login login = login(door);
        login.body = new byte[(turn % 5 == 0 ? 3_000 : 1_100) << 10];
        assertThatThrownBy(() -> door.send(login, "churn"), "%s", door).isInstanceOf(Exception.class);
    }

    /** Noise, or a frame that never ends, of up to twice what a stranger may send. */
    private void sendJunk(int turn) throws IOException {
        Random random = new Random(turn);
        String listener =
                List.of("mqtt", "amqp", "openwire", "kafka", "http", "stomp").get(turn / 3 % 6);
        byte[] noise = new byte[1 << (10 + random.nextInt(10))];
        random.nextBytes(noise);
        int port = broker.port(listener + (turn % 3 == 0 ? "-tls" : ""));
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            try {
                socket.getOutputStream().write(turn % 3 == 1 ? HostileInputTest.OPENINGS.get(listener) : new byte[0]);
                socket.getOutputStream().write(noise);
            } catch (SocketException closedByTheBroker) {
                // As it should.
            }
        }
    }

    @Override
    public void close() throws Exception {
        running = false;
        for (Thread thread : threads) {
            thread.join(Program.PATIENCE.toMillis());
            if (thread.isAlive()) {
                AssertionError stuck = new AssertionError(thread.getName() + " got stuck");
                stuck.setStackTrace(thread.getStackTrace());
                failures.add(stuck);
            }
        }
        for (AutoCloseable party : lasting) {
            party.close();
        }
    }
}
