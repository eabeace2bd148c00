package io.crossdock.benchmarks.mqtt;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.Reactor;
import io.crossdock.benchmarks.load.SequenceChecker;
import io.crossdock.benchmarks.load.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;

/** One MQTT connection, on its reactor's thread. It reads packets in place, allocating nothing per message. */
final class MqttClient {
    static final int PAYLOAD_BYTES = 64;

    private final Wire wire;
    private final Load load;
    private final SequenceChecker checker;
    private int payloadBytes = PAYLOAD_BYTES;
    private boolean connected;
    private int subscribeId;
    private int pendingSubscribes;
    private int subscribedQos;
    private int next;
    private long sent;
    private long acknowledged;

    MqttClient(Reactor reactor, InetSocketAddress address, Load load, String name, int outputBytes, boolean clean)
            throws IOException {
        this.load = load;
        checker = new SequenceChecker(name);
        wire = reactor.connect(address, outputBytes, this::read);
        // A persistent session's id picks its shard. These fixed ones put the first subscriber and publisher on
        // different shards.
        wire.output().put(MqttFrames.connect(clean ? name + Payloads.uniqueName() : "-bench" + name, clean));
    }

    /** Whether the broker has accepted the connection and every subscription so far. */
    boolean ready() {
        return connected && pendingSubscribes == 0;
    }

    void subscribe(List<String> filters, int qos) {
        subscribedQos = qos;
        pendingSubscribes++;
        wire.output().put(MqttFrames.subscribe(++subscribeId, filters, qos));
    }

    /**
     * Sends up to {@code limit} messages, as far as the output buffer has room, and returns how many. It goes round the
     * templates, which have one length.
     */
    int publish(long limit, byte[]... templates) {
        int count = (int) Math.min(limit, wire.freeBytes() / templates[0].length);
        if (count > 0) {
            ByteBuffer out = wire.output();
            for (int i = 0; i < count; i++) {
                MqttFrames.putPublish(out, templates[next], payloadBytes, sent++);
                next = next + 1 == templates.length ? 0 : next + 1;
            }
        }
        return count;
    }

    MqttClient withPayloadBytes(int value) {
        payloadBytes = value;
        return this;
    }

    long sent() {
        return sent;
    }

    long unacknowledged() {
        return sent - acknowledged;
    }

    long received() {
        return checker.received();
    }

    void stopReading() {
        wire.stopReading();
    }

    private void read(ByteBuffer in) {
        long receivedBefore = received();
        long acknowledgedBefore = acknowledged;
        int at = in.position();
        for (int next = readPacket(in, at); next > at; next = readPacket(in, at)) {
            at = next;
        }
        in.position(at);
        load.addDelivered(received() - receivedBefore);
        load.addConfirmed(acknowledged - acknowledgedBefore);
    }

    /** Returns the end of the packet, or its start if it is not all there yet. */
    private int readPacket(ByteBuffer in, int start) {
        int body = start + 1;
        int length = 0;
        for (int shift = 0, digit = 0x80; (digit & 0x80) != 0; shift += 7) {
            if (body >= in.limit()) {
                return start;
            }
            digit = in.get(body++);
            length |= (digit & 0x7f) << shift;
        }
        int end = body + length;
        if (end > in.limit()) {
            return start;
        }
        int firstByte = in.get(start) & 0xff;
        switch (firstByte >> 4) {
            case MqttFrames.PUBLISH -> onPublish(in, MqttFrames.qos(firstByte), body, end);
            case MqttFrames.PUBACK, MqttFrames.PUBCOMP -> acknowledged++;
            case MqttFrames.PUBREC -> MqttFrames.putAck(wire.output(), MqttFrames.PUBREL, in.getShort(body));
            case MqttFrames.PUBREL -> MqttFrames.putAck(wire.output(), MqttFrames.PUBCOMP, in.getShort(body));
            case MqttFrames.CONNACK -> onConnack(in.get(body + 1));
            case MqttFrames.SUBACK -> onSuback(in, body + 2, end);
            default -> throw new BenchmarkFailure("the broker sent an MQTT packet of type " + (firstByte >> 4));
        }
        return end;
    }

    private void onPublish(ByteBuffer in, int qos, int body, int end) {
        if (qos != subscribedQos) {
            throw new BenchmarkFailure("a QoS " + subscribedQos + " message arrived at QoS " + qos);
        }
        int payloadAt = body + 2 + in.getChar(body);
        if (qos > 0) {
            MqttFrames.putAck(wire.output(), qos == 1 ? MqttFrames.PUBACK : MqttFrames.PUBREC, in.getShort(payloadAt));
            payloadAt += 2;
        }
        Payloads.requireSize(end - payloadAt, payloadBytes);
        checker.accept(in.getLong(payloadAt));
    }

    private void onConnack(int returnCode) {
        if (returnCode != 0) {
            throw new BenchmarkFailure("the broker refused the connection with code " + returnCode);
        }
        connected = true;
    }

    private void onSuback(ByteBuffer in, int codes, int end) {
        for (int at = codes; at < end; at++) {
            if (in.get(at) != subscribedQos) {
                throw new BenchmarkFailure("the broker answered a subscription with code " + (in.get(at) & 0xff));
            }
        }
        pendingSubscribes--;
    }
}
