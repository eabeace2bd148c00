package io.crossdock.jms.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Field;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An outbound bridge's link to a JMS provider. It sends in transactions. If one is refused its messages go again one by one,
 * to find the one at fault.
 */
final class BridgeProducer extends JmsBridgeLink {
    private static final int SESSION_TRANSACTED = 0;
    private static final int PERSISTENT = 2;
    private static final int MAX_PRIORITY = 9;

    /** A transaction that is larger than the room at the target could never commit. */
    private static final int TRANSACTION_BYTES = 128 << 10;

    private @Nullable ProviderObject session;
    private @Nullable ProviderObject producer;

    BridgeProducer(AdapterHost host, Connector.Target target, Connector.Events events) {
        super(host, target, events);
    }

    @Override
    void attach(ProviderObject connected, @Nullable ProviderObject found) throws Exception {
        listen();
        session = connected.make("createSession", true, SESSION_TRANSACTED);
        producer = session.make("createProducer", found);
    }

    /** Some providers report a refused send here too. That is ignored, since it also fails the commit. */
    @Override
    void reported(Throwable why) {
        if (refusal(why) == null) {
            events.failed(why);
        }
    }

    @Override
    protected void turn() throws Exception {
        List<Outgoing> batch = takeOutgoing(TRANSACTION_BYTES);
        if (batch.size() > 1 && send(batch) == null) {
            return;
        }
        Refusal full = null;
        for (Outgoing next : batch) {
            // Once the target is full the rest are not tried, so that none overtakes another.
            Refusal why = full != null ? full : send(List.of(next));
            if (why != null) {
                next.confirmed().tryFail(why);
                full = why.reason() == Reason.BUSY ? why : null;
            }
        }
    }

    /** Returns why nothing was sent, or null if all was. */
    private @Nullable Refusal send(List<Outgoing> batch) throws Exception {
        ProviderObject transacted = requireNonNull(session);
        List<List<Field>> dropped = new ArrayList<>();
        try {
            interruptibly(() -> {
                for (Outgoing next : batch) {
                    dropped.add(send(transacted, next));
                }
                transacted.call("commit");
            });
        } catch (Exception e) {
            Refusal why = refusal(e);
            if (why == null) {
                throw e;
            }
            interruptibly(() -> transacted.call("rollback"));
            return why;
        }
        for (int i = 0; i < batch.size(); i++) {
            host.conversions().count(batch.get(i).message().origin(), "jms", dropped.get(i));
            batch.get(i).confirmed().tryComplete();
        }
        return null;
    }

    private List<Field> send(ProviderObject transacted, Outgoing next) throws Exception {
        Message message = next.message();
        List<Field> dropped = new ArrayList<>();
        ProviderObject out = ProviderMessages.write(transacted, message, dropped);
        int priority = Math.min(message.priority(), MAX_PRIORITY);
        long ttlMillis = message.expiresAtMillis() == 0
                ? 0
                : Math.max(1, message.expiresAtMillis() - System.currentTimeMillis());
        if (next.remote().startsWith("jndi://")) {
            requireNonNull(producer).call("send", out, PERSISTENT, priority, ttlMillis);
        } else {
            requireNonNull(producer)
                    .call("send", destination(transacted, next.remote()), out, PERSISTENT, priority, ttlMillis);
        }
        return dropped;
    }

    /** Null for a failure of the connection. */
    private static @Nullable Refusal refusal(Throwable failure) {
        String text = "the provider refused a message: " + failure.getMessage();
        if (failure instanceof Refusal refusal) {
            return refusal;
        } else if (failure instanceof IllegalArgumentException || is(failure, "MessageFormatException")) {
            return Refusal.invalid(text);
        } else if (is(failure, "MaxFrameSizeExceededException")) {
            return Refusal.tooLarge(text);
        } else if (is(failure, "JMSSecurityException") || is(failure, "SecurityException")) {
            return Refusal.forbidden(text);
        }
        return is(failure, "ResourceAllocationException") || is(failure, "TransactionRolledBackException")
                ? Refusal.busy(text)
                : null;
    }
}
