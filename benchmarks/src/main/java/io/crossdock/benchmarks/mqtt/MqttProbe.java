package io.crossdock.benchmarks.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.benchmarks.load.Payloads;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;

/** An MQTT client that does one thing at a time and waits for its answer, so that the wait can be timed. */
public final class MqttProbe implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 15_000;
    private static final int MESSAGE_MILLIS = 500;

    private final Socket socket;
    private final DataInputStream in;

    /** Logs in under a new client id. */
    public MqttProbe(InetSocketAddress address) throws IOException {
        socket = new Socket(address.getAddress(), address.getPort());
        try {
            socket.setSoTimeout(PATIENCE_MILLIS);
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            exchange(MqttFrames.connect("probe" + Payloads.uniqueName(), true), MqttFrames.CONNACK);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    public void subscribe(String filter) throws IOException {
        exchange(MqttFrames.subscribe(1, List.of(filter), 0), MqttFrames.SUBACK);
    }

    /** Passes over other messages, such as repeats. It gives up soon, since a node that dies may lose one at QoS 0. */
    public void awaitMessage(String payload) throws IOException {
        socket.setSoTimeout(MESSAGE_MILLIS);
        String body;
        do {
            body = new String(next(MqttFrames.PUBLISH), UTF_8);
        } while (!body.endsWith(payload));
    }

    private void exchange(byte[] request, int answerType) throws IOException {
        socket.getOutputStream().write(request);
        byte[] answer = next(answerType);
        if (answer[answer.length - 1] != 0) {
            throw new IOException("the broker refused with code " + (answer[answer.length - 1] & 0xff));
        }
    }

    /** The packets that a probe gets are all shorter than 128 bytes. */
    private byte[] next(int type) throws IOException {
        int found = in.readUnsignedByte() >> 4;
        byte[] body = in.readNBytes(in.readUnsignedByte());
        if (found != type) {
            throw new IOException("the broker sent an MQTT packet of type " + found);
        }
        return body;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
