package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * QoS 2 publishers and a QoS 2 subscriber, with sessions. They speak MQTT 3.1.1 themselves, so that whatever is doubled
 * was doubled by the broker, and not by a library's handling of a reconnect.
 */
final class MqttLoad {
    private static final long PACE_MILLIS = 100;
    private static final int CONNECT = 0x10;
    private static final int PUBLISH_QOS_2 = 0x34;
    private static final int DUP = 0x08;
    private static final int PUBREC = 0x50;
    private static final int PUBREL = 0x62;
    private static final int PUBCOMP = 0x70;
    private static final int SUBSCRIBE = 0x82;

    private record Packet(int header, ByteBuffer body) {}

    private final Clients clients;
    private final Set<Short> heldIds = new HashSet<>();
    private volatile long paceMillis = PACE_MILLIS;

    MqttLoad(Clients clients) throws IOException {
        this.clients = clients;
        try (Socket socket = connect(clients.nodes.host(0), "subscriber")) {
            send(socket, SUBSCRIBE, id((short) 1), text("faults/mqtt"), new byte[] {2});
            assertThat(read(socket).body().get(2)).isEqualTo((byte) 2);
        }
        addPublisher("mqtt", 1);
        clients.receiver("mqtt-subscriber", this::subscribe);
    }

    /** It sends a window of publishes before it reads their answers. */
    void addPublisher(String name, int window) {
        clients.sender(name + "-publisher", new Publisher(name, window));
    }

    /** While they hurry, a fault most likely finds some publisher in the middle of a transaction. */
    void hurry(boolean hurrying) {
        paceMillis = hurrying ? 0 : PACE_MILLIS;
    }

    private final class Publisher implements Clients.Client {
        private final String name;
        private final int window;
        private final History.Trail trail;

        /** The messages that await their PUBCOMP. Each one's packet id is its place here, from one. */
        private final List<String> unconfirmed = new ArrayList<>();

        private int taken;

        Publisher(String name, int window) {
            this.name = name;
            this.window = window;
            trail = clients.history.trail(name, true).consumedMeanwhile();
        }

        @Override
        public void run(String host) throws IOException {
            try (Socket socket = connect(host, name)) {
                while (clients.sending.get()) {
                    publish(socket);
                    for (int i = 1; i <= window; i++) {
                        send(socket, PUBREL, id((short) i));
                    }
                    for (int i = 1; i <= window; i++) {
                        expect(socket, PUBCOMP);
                    }
                    unconfirmed.clear();
                    taken = 0;
                    clients.pause(paceMillis * window);
                }
            }
        }

        private void publish(Socket socket) throws IOException {
            int header = PUBLISH_QOS_2 | (unconfirmed.isEmpty() ? 0 : DUP);
            while (unconfirmed.size() < window) {
                unconfirmed.add(trail.next());
            }
            for (int i = taken; i < window; i++) {
                send(
                        socket,
                        header,
                        text("faults/mqtt"),
                        id((short) (i + 1)),
                        unconfirmed.get(i).getBytes(UTF_8));
            }
            while (taken < window) {
                expect(socket, PUBREC);
                trail.acknowledged.add(unconfirmed.get(taken++));
            }
        }
    }

    private void subscribe(String host) throws IOException {
        try (Socket socket = connect(host, "subscriber")) {
            while (clients.receiving.get()) {
                Packet packet = read(socket);
                ByteBuffer body = packet.body();
                if (packet.header() == PUBREL) {
                    heldIds.remove(body.getShort(0));
                    send(socket, PUBCOMP, id(body.getShort(0)));
                } else {
                    short id = body.position(2 + body.getShort(0)).getShort();
                    if (heldIds.add(id)) {
                        clients.history.received(UTF_8.decode(body).toString());
                    }
                    send(socket, PUBREC, id(id));
                }
            }
        }
    }

    private static Socket connect(String host, String clientId) throws IOException {
        Socket socket = new Socket(host, 1883);
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(4_000);
            send(socket, CONNECT, text("MQTT"), new byte[] {4, 0, 0, 0}, text(clientId));
            if (read(socket).body().get(1) != 0) {
                throw new IOException("refused");
            }
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    private static void expect(Socket socket, int header) throws IOException {
        if (read(socket).header() != header) {
            throw new IOException("an unexpected packet");
        }
    }

    /** Every packet here is shorter than 128 bytes. */
    private static Packet read(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        int header = in.readUnsignedByte();
        byte[] body = new byte[in.readByte()];
        in.readFully(body);
        return new Packet(header, ByteBuffer.wrap(body));
    }

    private static void send(Socket socket, int header, byte[]... parts) throws IOException {
        ByteBuffer packet = ByteBuffer.allocate(129).put((byte) header).put((byte) 0);
        Stream.of(parts).forEach(packet::put);
        socket.getOutputStream()
                .write(packet.put(1, (byte) (packet.position() - 2)).array(), 0, packet.position());
    }

    private static byte[] id(short id) {
        return ByteBuffer.allocate(2).putShort(id).array();
    }

    private static byte[] text(String text) {
        return ByteBuffer.allocate(2 + text.length())
                .putShort((short) text.length())
                .put(text.getBytes(UTF_8))
                .array();
    }
}
