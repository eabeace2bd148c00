package io.crossdock.benchmarks.amqp;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Reactor;
import io.crossdock.benchmarks.load.SequenceChecker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.Role;

/** Checks each message, accepts all of one read with one disposition, and keeps credit between 500 and 1,000. */
final class AmqpReceiver extends AmqpLink {
    private static final int CREDIT = 1000;

    private final Load load;
    private final int payloadBytes;
    private final SequenceChecker checker = new SequenceChecker("the consumer");
    private long firstTransferId;
    private long firstDeliveryCount;
    private long lastDeliveryId;
    private long accepted;
    private long creditLimit;

    AmqpReceiver(Reactor reactor, InetSocketAddress address, Load load, String queue, int payloadBytes)
            throws IOException {
        super(
                reactor,
                address,
                new Attach()
                        .setRole(Role.RECEIVER)
                        .setSource(new Source().setAddress(queue).setCapabilities(QUEUE))
                        .setTarget(new Target()));
        this.load = load;
        this.payloadBytes = payloadBytes;
    }

    @Override
    void onFrame(int code, ByteBuffer in, int start, int end) {
        switch (code) {
            case BEGIN -> firstTransferId = fields.get(1);
            case ATTACH -> firstDeliveryCount = Math.max(0, fields.get(9));
            case TRANSFER -> {
                if (fields.get(4) == 1 || fields.get(5) == 1) {
                    throw new BenchmarkFailure("a message arrived already settled, or split over several frames");
                }
                lastDeliveryId = fields.get(1);
                long number = in.getLong(fields.findPayload(in, end, payloadBytes));
                checker.accept(number);
                load.arrived(number);
            }
            default -> {}
        }
    }

    @Override
    void afterFrames() {
        long received = checker.received();
        if (received > accepted) {
            long first = lastDeliveryId - (received - accepted) + 1;
            Disposition range =
                    new Disposition().setRole(Role.RECEIVER).setFirst(first).setLast(lastDeliveryId);
            wire.output().put(AmqpFrames.frame(range.setSettled(true).setState(Accepted.getInstance())));
            load.addDelivered(received - accepted);
            accepted = received;
        }
        if (attached() && creditLimit - received <= CREDIT / 2) {
            creditLimit = received + CREDIT;
            wire.output()
                    .put(AmqpFrames.frame(new Flow()
                            .setNextIncomingId(firstTransferId + received)
                            .setIncomingWindow(SESSION_WINDOW)
                            .setNextOutgoingId(0)
                            .setOutgoingWindow(SESSION_WINDOW)
                            .setHandle(0)
                            .setDeliveryCount(firstDeliveryCount + received)
                            .setLinkCredit(CREDIT)));
        }
    }
}
