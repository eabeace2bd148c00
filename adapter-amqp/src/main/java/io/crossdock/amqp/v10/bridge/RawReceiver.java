package io.crossdock.amqp.v10.bridge;

import io.crossdock.amqp.v10.message.AmqpFormat;
import io.vertx.proton.ProtonDelivery;
import io.vertx.proton.ProtonReceiver;
import io.vertx.proton.ProtonSession;
import io.vertx.proton.impl.ProtonDeliveryImpl;
import io.vertx.proton.impl.ProtonReceiverImpl;
import java.util.ArrayList;
import java.util.List;
import org.apache.qpid.proton.amqp.transport.Transfer;
import org.apache.qpid.proton.engine.Delivery;
import org.apache.qpid.proton.engine.ProtonJTransport;
import org.apache.qpid.proton.engine.impl.ProtocolTracer;
import org.apache.qpid.proton.framing.TransportFrame;
import org.jspecify.annotations.Nullable;

/**
 * Reads each message's bytes from a Vert.x receiver that has no handler. A handler would get them decoded, which cuts a body
 * of several sections short, and Vert.x would have the source discard what it cannot decode. While this is paused it reads
 * nothing, so the session's window closes and bounds the bytes that arrive, which link credit cannot do.
 */
final class RawReceiver {
    /** Takes each whole message. */
    interface Sink {
        /** The bytes are null if there were too many to keep. */
        void take(ProtonDelivery delivery, byte @Nullable [] bytes);
    }

    private final ProtonReceiverImpl receiver;
    private final int maxBytes;
    private final Sink sink;
    private final List<byte[]> parts = new ArrayList<>();
    private long sizeBytes;
    private boolean paused;

    RawReceiver(ProtonReceiver receiver, int maxBytes, Sink sink) {
        this.receiver = (ProtonReceiverImpl) receiver.setPrefetch(0);
        this.maxBytes = maxBytes;
        this.sink = sink;
    }

    /** Runs the listener just before Proton takes in each transfer frame of the session's connection. */
    static void beforeTransfers(ProtonSession session, Runnable listener) {
        // Vert.x shows Proton's objects only through a delivery, so one is made on a link that is never opened.
        Delivery key = ((ProtonReceiverImpl) session.createReceiver("unopened")).delivery(new byte[0]);
        ((ProtonJTransport) key.getLink().getSession().getConnection().getTransport())
                .setProtocolTracer(new ProtocolTracer() {
                    @Override
                    public void receivedFrame(TransportFrame frame) {
                        if (frame.getBody() instanceof Transfer) {
                            listener.run();
                        }
                    }

                    @Override
                    public void sentFrame(TransportFrame frame) {}
                });
    }

    void grant(int credit) {
        receiver.flow(credit);
    }

    void pause(boolean value) {
        paused = value;
    }

    /** Passes on what has arrived, until it is paused. */
    void read() {
        for (Delivery next = receiver.current(); next != null && !paused; next = receiver.current()) {
            collect(next);
            if (next.isPartial() && !next.isAborted()) {
                break;
            }
            byte[] bytes = sizeBytes > maxBytes ? null : AmqpFormat.join(parts);
            parts.clear();
            sizeBytes = 0;
            receiver.advance();
            if (next.isAborted()) {
                next.settle();
                grant(1);
            } else {
                sink.take(new ProtonDeliveryImpl(next), bytes);
            }
        }
        // This sends the session's new window.
        grant(0);
    }

    private void collect(Delivery delivery) {
        byte[] part = new byte[delivery.available()];
        receiver.recv(part, 0, part.length);
        sizeBytes += part.length;
        if (sizeBytes > maxBytes) {
            parts.clear();
        } else if (part.length > 0) {
            parts.add(part);
        }
    }
}
