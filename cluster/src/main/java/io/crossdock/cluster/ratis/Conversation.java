package io.crossdock.cluster.ratis;

import io.crossdock.api.Loop;
import io.crossdock.cluster.transport.PeerConnection;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Transport;
import io.netty.buffer.ByteBuf;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A connection for copying files, as the thread that reads or writes them sees it. Both ends bound what they send. */
final class Conversation implements PeerConnection.Listener, Closeable {
    private static final int TIMEOUT_MILLIS = 10_000;

    private final Loop loop;
    private final BlockingQueue<Optional<byte[]>> arrived = new LinkedBlockingQueue<>();

    /** Owned by the loop. */
    private @Nullable PeerConnection connection;

    Conversation(Transport transport, @Nullable PeerConnection connection) {
        this.connection = connection;
        loop = transport.loop(Transport.Purpose.COPY);
    }

    static Conversation dial(Transport transport, int node) throws IOException {
        Conversation next = new Conversation(transport, null);
        Threads.await(
                next.loop,
                2L * TIMEOUT_MILLIS,
                () -> transport
                        .dial(node, Transport.Purpose.COPY, TIMEOUT_MILLIS, next)
                        .onSuccess(opened -> next.connection = opened));
        return next;
    }

    void send(ByteBuf frame) {
        loop.execute(() -> Optional.ofNullable(connection).ifPresent(open -> open.send(frame)));
    }

    /** Blocks. */
    byte[] receive() throws IOException {
        try {
            Optional<byte[]> frame = arrived.poll(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
            if (frame == null) {
                throw new IOException("the other node has fallen silent");
            }
            return frame.orElseThrow(() -> new IOException("the other node closed the connection"));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    @Override
    public void received(byte[] frame) {
        arrived.add(Optional.of(frame));
    }

    @Override
    public void closed() {
        arrived.add(Optional.empty());
    }

    @Override
    public void close() {
        loop.execute(() -> Optional.ofNullable(connection).ifPresent(PeerConnection::close));
    }
}
