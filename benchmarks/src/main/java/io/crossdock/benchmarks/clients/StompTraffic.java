package io.crossdock.benchmarks.clients;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.SequenceChecker;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** STOMP: one producer with a receipt for each persistent message, and one consumer that acknowledges each. */
public final class StompTraffic {
    private static final int PAYLOAD_BYTES = 1024;
    private static final int IN_FLIGHT = 200;
    private static final byte[] NONE = {};

    private final Socket socket;
    private final OutputStream out;
    private final ByteBuffer in = ByteBuffer.allocate(256 << 10).flip();

    private StompTraffic(InetSocketAddress address, Load load) throws IOException {
        socket = load.own(new Socket(address.getAddress(), address.getPort()));
        socket.setTcpNoDelay(true);
        out = new BufferedOutputStream(socket.getOutputStream(), 64 << 10);
        write("CONNECT\naccept-version:1.2\nhost:/\nlogin:guest\npasscode:guest", NONE);
        out.flush();
        head("CONNECTED", false);
    }

    /** RabbitMQ's queue is a quorum queue, as in the other rows, since only that kind syncs before it confirms. */
    public static void start(InetSocketAddress address, Load load) throws IOException {
        String queue = "bench-" + Payloads.uniqueName();
        StompTraffic consumer = new StompTraffic(address, load);
        consumer.write(
                "SUBSCRIBE\nid:1\nreceipt:r\nack:client-individual\nprefetch-count:1000\nx-queue-type:quorum\ndestination:/queue/"
                        + queue,
                NONE);
        consumer.out.flush();
        consumer.head("RECEIPT", false);
        consumer.consume(load);
        new StompTraffic(address, load)
                .produce(
                        "SEND\nreceipt:r\npersistent:true\nx-queue-type:quorum\ncontent-length:" + PAYLOAD_BYTES
                                + "\ndestination:/queue/" + queue,
                        load);
    }

    private void consume(Load load) {
        SequenceChecker checker = new SequenceChecker("the consumer");
        byte[] body = new byte[PAYLOAD_BYTES];
        load.consume(() -> {
            String head = head("MESSAGE", true);
            while (in.remaining() <= PAYLOAD_BYTES) {
                fill(true);
            }
            in.get(body);
            checker.accept(Payloads.sequence(body));
            int id = head.indexOf("\nack:") + "\nack:".length();
            write("ACK\nid:" + head.substring(id, head.indexOf('\n', id)), NONE);
            load.addDelivered(1);
        });
    }

    private void produce(String head, Load load) {
        Semaphore window = new Semaphore(IN_FLIGHT);
        AtomicLong sequence = new AtomicLong();
        byte[] body = Payloads.template(PAYLOAD_BYTES, 0);
        load.consume(() -> {
            head("RECEIPT", false);
            load.addConfirmed(1);
            window.release();
        });
        load.produce(Load.MAX_LEAD_BYTES / PAYLOAD_BYTES, () -> {
            int count = window.tryAcquire(100, TimeUnit.MILLISECONDS) ? 1 + window.drainPermits() : 0;
            load.expectDeliveries(count);
            load.expectConfirmations(count);
            for (int i = 0; i < count; i++) {
                write(head, Payloads.stamp(body, sequence.getAndIncrement()));
            }
            out.flush();
        });
    }

    private void write(String head, byte[] body) throws IOException {
        out.write((head + "\n\n").getBytes(UTF_8));
        out.write(body);
        out.write(0);
    }

    /** Reads up to a frame's body, past whatever ended the frame before. */
    private String head(String command, boolean flushes) throws IOException {
        while (true) {
            while (in.hasRemaining() && in.get(in.position()) <= '\n') {
                in.get();
            }
            for (int at = in.position() + 1; at < in.limit(); at++) {
                if (in.get(at) == '\n' && in.get(at - 1) == '\n') {
                    String head = new String(in.array(), in.position(), at - in.position(), UTF_8);
                    in.position(at + 1);
                    if (!head.startsWith(command)) {
                        throw new IOException("expected " + command + ", and got " + head);
                    }
                    return head;
                }
            }
            fill(flushes);
        }
    }

    private void fill(boolean flushes) throws IOException {
        if (flushes) {
            out.flush();
        }
        int count = socket.getInputStream().read(in.compact().array(), in.position(), in.remaining());
        if (count < 0) {
            throw new EOFException("the broker closed the connection");
        }
        in.position(in.position() + count).flip();
    }
}
