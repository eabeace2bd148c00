package io.crossdock.jms.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Connector.Arrival;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * An inbound bridge's link to a JMS provider. It acknowledges a batch once all of it is stored. JMS acknowledges all or
 * nothing, so a message that cannot be read is first separated from those before it. Then it alone is handed back, until
 * the provider dead-letters it.
 */
final class BridgeConsumer extends JmsBridgeLink {
    private static final int CLIENT_ACKNOWLEDGE = 2;

    /** How long a batch waits for its next message, which a provider that fetches nothing ahead has yet to ask for. */
    private static final long NEXT_MILLIS = 5;

    /** Keeps a provider that redelivers at once and without limit from spinning. */
    private static final long RECOVER_MILLIS = 100;

    private final Connector.InboundEvents inbound;
    private final Semaphore stored = new Semaphore(0);
    private @Nullable ProviderObject session;
    private @Nullable ProviderObject consumer;

    /** How many messages are acknowledged one by one, since they come before one that cannot be read. */
    private int singly;

    /** When a message was last handed back, or zero. */
    private long recoveredNanos;

    BridgeConsumer(AdapterHost host, Connector.Target target, Connector.InboundEvents events) {
        super(host, target, events);
        inbound = events;
    }

    @Override
    void attach(ProviderObject connected, @Nullable ProviderObject found) throws Exception {
        boolean durable = found == null ? target.remote().startsWith("topic://") : !found.has("getQueueName");
        if (durable && connected.call("getClientID") == null) {
            connected.call("setClientID", target.id());
        }
        listen();
        session = connected.make("createSession", false, CLIENT_ACKNOWLEDGE);
        ProviderObject source = found != null ? found : destination(session, target.remote());
        consumer = durable
                ? session.make("createDurableSubscriber", source, target.id())
                : session.make("createConsumer", source);
        connected.call("start");
    }

    @Override
    protected void turn() throws Exception {
        ProviderObject last = null;
        int count = 0;
        int maxCount = singly > 0 ? 1 : target.window();
        for (long sizeBytes = 0; count < maxCount && sizeBytes < Connector.MAX_HELD_BYTES; count++) {
            Object next = requireNonNull(consumer).call("receive", count == 0 ? TURN_MILLIS : NEXT_MILLIS);
            if (next == null) {
                break;
            }
            last = new ProviderObject(next);
            Message message;
            try {
                message = ProviderMessages.read(last, Connector.maxReadBytes(host.limits()));
            } catch (Exception e) {
                handBack(count, e instanceof Refusal refusal ? refusal.detail() : "a message cannot be read: " + e);
                return;
            }
            inbound.received(Arrival.of(message, message.duplicateId(), stored::release));
            sizeBytes += message.sizeBytes();
        }
        if (last != null && acquire(stored, count)) {
            last.call("acknowledge");
            singly = Math.max(0, singly - 1);
        }
        if (recoveredNanos != 0 && System.nanoTime() - recoveredNanos > 5_000_000_000L) {
            // It has not come again, so the provider has dead-lettered it.
            recoveredNanos = 0;
            inbound.heldUp(null);
        }
    }

    /**
     * The earlier messages of the batch are stored first, so that they are dropped as duplicates when they come again.
     */
    private void handBack(int before, String why) throws Exception {
        if (acquire(stored, before)) {
            inbound.warn("handedBack", why);
            inbound.heldUp(why + "; it was handed back for the provider to dead-letter");
            singly = before;
            recoveredNanos = System.nanoTime();
            requireNonNull(session).call("recover");
            Thread.sleep(RECOVER_MILLIS);
        }
    }
}
