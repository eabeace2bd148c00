package io.crossdock.amqp.v10.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.codec.Fields;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.amqp.v10.codec.TypeReader;
import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.amqp.v10.message.InboundMessage;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Connector.Arrival;
import io.crossdock.api.Digests;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Values;
import io.vertx.core.Future;
import io.vertx.proton.ProtonConnection;
import io.vertx.proton.ProtonDelivery;
import io.vertx.proton.ProtonLink;
import io.vertx.proton.ProtonLinkOptions;
import io.vertx.proton.ProtonReceiver;
import io.vertx.proton.ProtonSession;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.qpid.proton.amqp.Symbol;
import org.apache.qpid.proton.amqp.UnknownDescribedType;
import org.apache.qpid.proton.amqp.UnsignedLong;
import org.apache.qpid.proton.amqp.messaging.Accepted;
import org.apache.qpid.proton.amqp.messaging.Source;
import org.apache.qpid.proton.amqp.messaging.TerminusDurability;
import org.apache.qpid.proton.amqp.messaging.TerminusExpiryPolicy;
import org.jspecify.annotations.Nullable;

/**
 * An inbound bridge's link to an AMQP 1.0 broker. A stream remembers nothing of its readers, so the next offset is stored
 * here with each message.
 */
final class BridgeReceiver extends AmqpBridgeLink {
    private static final Symbol OFFSET_FILTER = Symbol.valueOf("rabbitmq:stream-offset-spec");
    private static final String OFFSET = "x-stream-offset";

    /** Annotations that describe one delivery, not the message. Brokers also use the prefix {@code x-opt-} for those. */
    private static final Set<String> OF_DELIVERY = Set.of("x-delivery-count", "x-acquired-count", OFFSET);

    private final Connector.InboundEvents events;
    private final @Nullable TopicFilter subscription;
    private final String offsetKey;
    private final Loop loop;
    private @Nullable ProtonConnection connection;
    private @Nullable RawReceiver receiver;
    private @Nullable RawReceiver probe;

    /** The offset that a stream should send next, or -1 if that is not known. */
    private long nextOffset;

    private boolean readDue;
    private boolean full;
    private boolean atGap;

    BridgeReceiver(AdapterHost host, AmqpFormat format, Connector.Target target, Connector.InboundEvents events) {
        super(host, format, target, events);
        this.events = events;
        loop = host.currentLoop();
        subscription = AmqpConnector.filter(target);
        offsetKey = "offset/"
                + Digests.fingerprint(target.url(), target.options().get(AmqpConnector.VIRTUAL_HOST), target.remote());
        nextOffset = Long.parseLong(events.remembered().getOrDefault(offsetKey, "-1"));
    }

    @Override
    ProtonLink<?> link(ProtonConnection proton) {
        connection = proton;
        Map<Symbol, Object> about = Objects.requireNonNullElse(proton.getRemoteProperties(), Map.of());
        boolean mayBeStream =
                target.remote().startsWith("/queues/") || "RabbitMQ".equals(about.get(Symbol.valueOf("product")));
        long offset = nextOffset >= 0
                ? nextOffset
                : Long.parseLong(target.options().getOrDefault(AmqpConnector.FIRST_OFFSET, "0"));
        ProtonSession session = session(proton);
        RawReceiver.beforeTransfers(session, this::readSoon);
        ProtonReceiver link = receiver(session, target.id(), mayBeStream ? offset : -1);
        if (subscription != null) {
            Source source = (Source) link.getSource();
            source.setDurable(TerminusDurability.UNSETTLED_STATE);
            source.setExpiryPolicy(TerminusExpiryPolicy.NEVER);
        }
        receiver = new RawReceiver(link, Connector.maxReadBytes(host.limits()), this::take);
        opened().onSuccess(ready -> link.flow(target.window()));
        return link;
    }

    /** RabbitMQ starts at the first offset that it still has if the given one is gone, and a queue ignores the filter. */
    private ProtonReceiver receiver(ProtonSession session, String name, long offset) {
        ProtonReceiver link =
                session.createReceiver(AmqpConnector.source(target), new ProtonLinkOptions().setLinkName(name));
        Source source = (Source) link.getSource();
        mark(source);
        if (offset >= 0) {
            source.setFilter(
                    Map.of(OFFSET_FILTER, new UnknownDescribedType(OFFSET_FILTER, UnsignedLong.valueOf(offset))));
        }
        return link;
    }

    private void readSoon() {
        if (!readDue) {
            readDue = true;
            loop.execute(() -> {
                readDue = false;
                try {
                    if (probe != null) {
                        probe.read();
                    }
                    requireNonNull(receiver).read();
                } catch (RuntimeException | OutOfMemoryError e) {
                    events.failed(e);
                }
            });
        }
    }

    private void take(ProtonDelivery delivery, byte @Nullable [] bytes) {
        RawReceiver from = requireNonNull(receiver);
        if (bytes == null) {
            // A rejection would have some brokers discard it, so it is left unsettled.
            events.warn(
                    "leftAtSource",
                    "a message is too large to be read, and stays at the source; raise limits.messageSize");
            from.grant(1);
            return;
        }
        Arrival arrival = read(bytes, () -> {
            delivery.disposition(Accepted.getInstance(), true);
            from.grant(1);
        });
        long offset = offset(bytes);
        if (offset < 0) {
            events.received(arrival);
        } else if (nextOffset < 0 || offset == nextOffset) {
            pass(arrival, offset);
        } else {
            checkJump(arrival, offset);
        }
    }

    private void pass(Arrival arrival, long offset) {
        nextOffset = offset + 1;
        events.received(arrival.at(offsetKey, nextOffset));
    }

    private static long offset(byte @Nullable [] bytes) {
        try {
            return bytes != null && new Sections(bytes).annotation(OFFSET) instanceof Number offset
                    ? offset.longValue()
                    : -1;
        } catch (Refusal malformed) {
            return -1;
        }
    }

    /** RabbitMQ spends offsets on records of its own, so a jump is a gap only if the stream now starts within it. */
    private void checkJump(Arrival arrival, long offset) {
        atGap = true;
        pause(full);
        if (offset < nextOffset) {
            if (events.gap(
                    nextOffset,
                    "the stream ends before offset " + nextOffset + ", so it was made anew and may lack messages")) {
                events.remember(offsetKey, "0")
                        .onComplete(done ->
                                events.failed(new IllegalStateException("it reads the new stream from its start")));
            }
            return;
        }
        firstOffset().onSuccess(first -> {
            if (first <= nextOffset
                    || events.gap(
                            nextOffset, "the stream no longer has offsets " + nextOffset + " to " + (first - 1))) {
                pass(arrival, offset);
                atGap = false;
                pause(full);
            }
        });
    }

    /** On a session of its own, since the other one's window may be closed. If it fails, the whole link does. */
    private Future<Long> firstOffset() {
        return Future.future(found -> {
            ProtonSession session = session(requireNonNull(connection));
            ProtonReceiver link = watched(receiver(session, target.id() + "-first", 0));
            probe = new RawReceiver(link, Connector.maxReadBytes(host.limits()), (delivery, bytes) -> {
                probe = null;
                session.closeHandler(ended -> session.free()).close();
                found.tryComplete(bytes == null ? Long.MAX_VALUE : offset(bytes));
            });
            link.open().flow(1);
        });
    }

    private Arrival read(byte[] bytes, Runnable stored) {
        try {
            InboundMessage inbound = new InboundMessage(bytes, host.limits());
            Sections sections = new Sections(bytes);
            Message message = inbound.toMessage(address(sections), format, false, System.currentTimeMillis());
            return new Arrival(message, message.duplicateId(), annotations(sections), null, Map.of(), stored);
        } catch (Refusal unreadable) {
            return Arrival.unreadable(bytes, unreadable.detail(), stored);
        }
    }

    /** A sender writes {@code to} as it likes, so it counts only if the subscription could have got that topic. */
    private Address address(Sections sections) {
        String to = sections.fields(Sections.PROPERTIES).text(Fields.TO);
        Address unknown = new Address.Queue(target.remote());
        if (subscription == null) {
            return unknown;
        }
        try {
            Address claimed = Addresses.target(to == null || !subscription.hasWildcards() ? target.remote() : to, true);
            return claimed instanceof Topic topic && subscription.matches(topic) ? topic : unknown;
        } catch (Refusal notATopic) {
            return unknown;
        }
    }

    private String annotations(Sections sections) {
        Map<String, String> kept = new TreeMap<>();
        if (sections.has(Sections.MESSAGE_ANNOTATIONS)) {
            TypeReader in = sections.open(Sections.MESSAGE_ANNOTATIONS);
            for (int entries = in.enterMap(); entries > 0; entries--) {
                kept.put(
                        Values.text(in.value(0)),
                        Values.text(in.value(host.limits().propertiesDepth())));
            }
        }
        kept.keySet().removeIf(name -> name.startsWith("x-opt-") || OF_DELIVERY.contains(name));
        return kept.toString();
    }

    @Override
    public void pause(boolean paused) {
        full = paused;
        requireNonNull(receiver).pause(full || atGap);
        readSoon();
    }

    @Override
    public Future<?> send(Message message, String remote) {
        throw new IllegalStateException("an inbound link sends nothing");
    }
}
