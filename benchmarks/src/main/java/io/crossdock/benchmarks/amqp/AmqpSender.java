package io.crossdock.benchmarks.amqp;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.Reactor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Role;

/** Sends numbered messages within the link's credit, the session's window and a number of unsettled deliveries. */
final class AmqpSender extends AmqpLink {

    private static final int ACCEPTED = 0x24;

    private final Load load;
    private final int inFlight;
    private final int payloadBytes;
    private final byte[] template;
    private long sent;
    private long creditLimit;
    private long windowLimit;
    private long newlyAccepted;

    AmqpSender(Reactor reactor, InetSocketAddress address, Load load, String queue, int payloadBytes, int inFlight)
            throws IOException {
        super(
                reactor,
                address,
                new Attach()
                        .setRole(Role.SENDER)
                        .setInitialDeliveryCount(0)
                        .setSource(new Source())
                        .setTarget(new Target().setAddress(queue).setCapabilities(QUEUE)));
        this.load = load;
        this.inFlight = inFlight;
        this.payloadBytes = payloadBytes;
        template = AmqpFrames.transfer(Payloads.template(payloadBytes, 0));
    }

    long sent() {
        return sent;
    }

    /** Sends up to {@code limit} messages and returns how many. */
    long send(long limit) {
        long allowed = Math.min(Math.min(creditLimit, windowLimit) - sent, inFlight - load.unconfirmed());
        long count = Math.max(0, Math.min(Math.min(limit, allowed), wire.freeBytes() / template.length));
        load.expectConfirmations(count);
        for (long i = 0; i < count; i++) {
            AmqpFrames.putTransfer(wire.output(), template, payloadBytes, sent++);
        }
        return count;
    }

    @Override
    void onFrame(int code, ByteBuffer in, int start, int end) {
        switch (code) {
            case BEGIN -> windowLimit = fields.get(2);
            case FLOW -> {
                // An absent next-incoming-id or delivery-count stands for our initial value, zero.
                windowLimit = Math.max(0, fields.get(0)) + fields.get(1);
                if (fields.get(4) != FrameFields.ABSENT) {
                    creditLimit = Math.max(0, fields.get(5)) + fields.get(6);
                }
            }
            case DISPOSITION -> {
                if (fields.get(4) != ACCEPTED) {
                    throw new BenchmarkFailure("a message was not accepted: " + AmqpFrames.describe(in, start, end));
                }
                long first = fields.get(1);
                if (fields.get(3) == 1) {
                    newlyAccepted += Math.max(first, fields.get(2)) - first + 1;
                }
            }
            default -> {}
        }
    }

    @Override
    void afterFrames() {
        load.addConfirmed(newlyAccepted);
        newlyAccepted = 0;
    }
}
