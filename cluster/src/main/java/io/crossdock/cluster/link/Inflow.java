package io.crossdock.cluster.link;

import io.crossdock.api.Loop;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.transport.PeerConnection;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.function.Consumer;

/**
 * Takes the chunks of another incarnation's {@link Channel}, each once and in order, on the transport's loop. An old
 * connection may still be read beside its successor. A confirmation only frees the sender's memory, so one serves for
 * all chunks of a few milliseconds.
 */
final class Inflow {
    private static final long CONFIRM_MILLIS = 10;
    private static final int CONFIRM_BYTES = 512 << 10;

    private final Loop loop;
    private final Codec codec;
    private final Consumer<Packet> receiver;
    private final Consumer<Throwable> unreadable;
    private long lastTaken;
    private volatile boolean closed;

    Inflow(Loop loop, Codec codec, Consumer<Packet> receiver, Consumer<Throwable> unreadable) {
        this.loop = loop;
        this.codec = codec;
        this.receiver = receiver;
        this.unreadable = unreadable;
    }

    PeerConnection.Listener readFrom(PeerConnection connection) {
        return new PeerConnection.Listener() {
            private long unconfirmedBytes;
            private boolean confirmationDue;

            @Override
            public void received(byte[] frame) {
                take(Unpooled.wrappedBuffer(frame));
                unconfirmedBytes += frame.length;
                if (closed || unconfirmedBytes >= CONFIRM_BYTES) {
                    confirm();
                } else {
                    receiving();
                }
            }

            /** Confirming again tells the sender of a long chunk that the connection works. */
            @Override
            public void receiving() {
                if (!confirmationDue) {
                    confirmationDue = true;
                    loop.schedule(CONFIRM_MILLIS, () -> {
                        confirmationDue = false;
                        confirm();
                    });
                }
            }

            private void confirm() {
                unconfirmedBytes = 0;
                if (closed) {
                    connection.close();
                } else {
                    connection.send(Unpooled.copyLong(lastTaken));
                }
            }

            @Override
            public void closed() {}
        };
    }

    private void take(ByteBuf chunk) {
        try {
            if (chunk.readLong() == lastTaken + 1) {
                ChunkReader packets = new ChunkReader(codec, chunk);
                while (chunk.isReadable() && !closed) {
                    packets.readNext(receiver);
                }
                lastTaken++;
            }
        } catch (RuntimeException | OutOfMemoryError failure) {
            closed = true;
            unreadable.accept(failure);
        }
    }

    /** Any thread may call it. */
    void close() {
        closed = true;
    }
}
