package io.crossdock.cluster.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** One connection to another node, in frames behind a length. One thread uses it at a time, and an interrupt closes it. */
public final class PeerConnection implements Closeable {
    private static final int BUFFER_BYTES = 16 << 10;
    private static final int STEP_BYTES = 256 << 10;

    private final Socket raw;
    private final DataInputStream in;
    private final DataOutputStream out;
    private final Set<PeerConnection> open;
    private volatile long writingSinceNanos;
    private volatile int timeoutMillis;

    /** {@code secured} is either {@code raw} itself or TLS over it. */
    PeerConnection(Socket raw, Socket secured, Set<PeerConnection> open) throws IOException {
        this.raw = raw;
        this.open = open;
        in = new DataInputStream(new BufferedInputStream(secured.getInputStream(), BUFFER_BYTES));
        out = new DataOutputStream(new BufferedOutputStream(secured.getOutputStream(), BUFFER_BYTES));
        open.add(this);
    }

    /** Sets how long a read or a write may stall. */
    public void setTimeout(int millis) throws IOException {
        timeoutMillis = millis;
        raw.setSoTimeout(millis);
    }

    public void send(byte[] frame) throws IOException {
        send(Unpooled.wrappedBuffer(frame));
    }

    public void send(ByteBuf frame) throws IOException {
        int length = frame.writerIndex();
        try {
            writingSinceNanos = System.nanoTime();
            out.writeInt(length);
            for (int done = 0; done < length; done += STEP_BYTES) {
                frame.getBytes(done, out, Math.min(STEP_BYTES, length - done));
                writingSinceNanos = System.nanoTime();
            }
            out.flush();
        } finally {
            writingSinceNanos = 0;
        }
    }

    public byte[] receive() throws IOException {
        return receive(Integer.MAX_VALUE);
    }

    byte[] receive(int maxBytes) throws IOException {
        int length = in.readInt();
        if (length < 0 || length > maxBytes) {
            throw new IOException(
                    "the other end is no Crossdock node, or only one of the two has cluster.certificates");
        }
        byte[] frame = new byte[length];
        in.readFully(frame);
        return frame;
    }

    /** Sockets have no time-out of their own for writing. */
    void closeIfStuck() {
        long since = writingSinceNanos;
        if (since != 0 && System.nanoTime() - since > TimeUnit.MILLISECONDS.toNanos(timeoutMillis)) {
            close();
        }
    }

    /** Any thread may call it. It closes the raw socket, since TLS's close_notify could block. */
    @Override
    public void close() {
        open.remove(this);
        Network.closeQuietly(raw);
    }
}
