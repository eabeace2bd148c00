package io.crossdock.core.engine.trace;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.TraceContext;
import io.crossdock.api.admin.Party;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.trace.Span.Operation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes the OpenTelemetry spans of one namespace on one node. Callers ask {@link #isOn} first, which is all that they pay without a
 * collector. Any thread may call it.
 *
 * <p>The span that accepts a message is a child of its sender's, and the message carries that span's context from then on. So any node
 * can add to the trace, after a restart too, and no shard decodes a message for it. A log keeps only Kafka's fields, so the spans
 * of what is read from one are children of the sender's again.
 */
public final class Spans {
    private static final int MAX_RETURNED = 1_000;

    private final @Nullable SpanSink sink;
    private final Supplier<Span.Source> source;
    private final LongSupplier clockMicros;
    private final Names names;
    private final long namespace;

    /** When messages last came back to their queues. One that has been pushed out is taken to wait since it arrived. */
    private final Map<Spot, Long> returnedMicros = new LinkedHashMap<>();

    Spans(
            @Nullable SpanSink sink,
            Supplier<Span.Source> source,
            LongSupplier clockMicros,
            Names names,
            long namespace) {
        this.namespace = namespace;
        this.sink = sink;
        this.source = source;
        this.clockMicros = clockMicros;
        this.names = names;
    }

    public boolean isOn() {
        return sink != null;
    }

    public long nowMicros() {
        return clockMicros.getAsLong();
    }

    /** See {@link SpanSink#later}. */
    public void later(int sizeBytes, Runnable work) {
        requireNonNull(sink).later(sizeBytes, work);
    }

    /** A span that has begun, and the message as it goes on below that span. */
    public final class Open {
        private final Span span;
        private final Message message;

        private Open(Span span, Message before) {
            this.span = span;
            this.message = before.toBuilder().trace(span.context()).build();
        }

        public Message message() {
            return message;
        }

        public void end(Outcome outcome) {
            if (outcome instanceof Refusal refusal) {
                span.failed(label(refusal.reason()));
            } else if (outcome instanceof Outcome.Accepted accepted && accepted.duplicate()) {
                span.with("crossdock.duplicate", true);
            }
            finish(span);
        }
    }

    /** Begins to take a client's message. Null unless its sender sampled it. */
    public @Nullable Open accepting(Message message, Supplier<Party> sender) {
        TraceContext parent = message.trace() != null ? message.trace() : sendersContext(message);
        return parent == null
                ? null
                : new Open(
                        about(begin(Operation.ACCEPT, parent, destinationOf(message)), message)
                                .with(sender.get()),
                        message);
    }

    /** AMQP 0-9-1 sends to a queue through the default exchange, which is no place of its own. */
    private static Address destinationOf(Message message) {
        return message.sentTo() instanceof Address.Exchange exchange
                        && exchange.name().equals(ExchangeSpec.BY_NAME)
                ? new Address.Queue(exchange.key())
                : message.sentTo();
    }

    /** A record of a batch was stored, or with {@code delivered} handed to a client. */
    public void inBatch(boolean delivered, Party client, Spot spot, Message record, long startMicros, long endMicros) {
        TraceContext parent = sendersContext(record);
        if (parent != null) {
            Span span = begin(
                    delivered ? Operation.DELIVER : Operation.ACCEPT,
                    parent,
                    Address.parse(spot.place()),
                    newId(),
                    startMicros);
            requireNonNull(sink)
                    .add(about(span, record)
                            .with(client)
                            .inPartition(spot.partition(), spot.id())
                            .endedAt(endMicros));
        }
    }

    /** A log's record as it is published on its home topic, so that queues follow it as they do any message. */
    public Message republishing(Message record) {
        TraceContext parent = sendersContext(record);
        return parent == null
                ? record
                : record.toBuilder()
                        .trace(parent.at(parent.spanId(), nowMicros()))
                        .build();
    }

    /** Of what lies in another namespace, the span names only the share that leads there. */
    public void routed(Message message, Route route) {
        TraceContext parent = message.trace();
        if (parent == null) {
            return;
        }
        List<String> places = names.of(route).stream()
                .filter(place -> !Span.isAnonymous(Address.parse(place)))
                .toList();
        boolean taken = route.isStored() || route.isLive() || !route.hops().isEmpty();
        finish(begin(Operation.ROUTE, parent, route.addressed(message).address())
                .with("crossdock.route", taken ? Watch.describe(route, places, namespace) : "unmatched"));
    }

    /** A schema kept the message from where it was going, and it went to this queue. */
    public void failedSchema(Message letter, String queue) {
        TraceContext parent = letter.trace();
        if (parent != null) {
            finish(begin(Operation.DEAD_LETTER, parent, new Address.Queue(queue))
                    .failed("schema"));
        }
    }

    /**
     * A queue has handed a message to a consumer, under the lease with this token. Returns the context for {@link #settled}, or null if
     * the message is in no trace.
     */
    public @Nullable TraceContext waited(String queue, long queueId, long id, long token, Message message) {
        TraceContext parent = contextOf(message);
        if (parent == null) {
            return null;
        }
        long spanId = waitId(parent, queueId, token);
        endWait(parent, queue, id, spanId);
        return parent.at(spanId, nowMicros());
    }

    private void endWait(TraceContext parent, String queue, long id, long spanId) {
        Long returned;
        synchronized (returnedMicros) {
            returned = returnedMicros.remove(Spot.inQueue(queue, id));
        }
        long startMicros = Math.min(nowMicros(), returned != null ? returned : parent.sinceMicros());
        finish(begin(Operation.WAIT, parent, new Address.Queue(queue), spanId, startMicros));
    }

    /** The queue's node and the consumer's both work it out, so that nothing more has to pass between them. */
    private static long waitId(TraceContext parent, long queueId, long token) {
        long mixed = (parent.spanId() ^ queueId) * 0x9e3779b97f4a7c15L + token;
        mixed = (mixed ^ (mixed >>> 30)) * 0xbf58476d1ce4e5b9L;
        mixed ^= mixed >>> 27;
        return mixed == 0 ? 1 : mixed;
    }

    /** A queue's message has reached its consumer's connection. The attempts count from one. */
    public void delivered(
            Supplier<Party> receiver, String queue, long queueId, long token, int attempt, Message message) {
        TraceContext context = contextOf(message);
        if (context != null) {
            TraceContext wait = context.at(waitId(context, queueId, token), 0);
            finish(about(begin(Operation.DELIVER, wait, new Address.Queue(queue)), message)
                    .with(receiver.get())
                    .with("crossdock.attempt", (long) attempt));
        }
    }

    /** A live subscriber has got a message. A retained one that is replayed belongs to no present request. */
    public void deliveredLive(Supplier<Party> receiver, Message message) {
        TraceContext parent = message.trace();
        if (parent != null && !message.replayed()) {
            finish(about(begin(Operation.DELIVER, parent, message.address()), message)
                    .with(receiver.get()));
        }
    }

    /** A reader that is no Kafka client has got a log's record. */
    public void deliveredRecord(Supplier<Party> receiver, String log, int partition, long offset, Message record) {
        if (sendersContext(record) != null) {
            long nowMicros = nowMicros();
            inBatch(true, receiver.get(), Spot.inLog(log, partition, offset), record, nowMicros, nowMicros);
        }
    }

    /** The span lasts from the hand-over, so it shows how long the consumer held the message. */
    public void settled(TraceContext wait, String queue, long id, Settlement.Kind kind) {
        Span span = begin(Operation.SETTLE, wait, new Address.Queue(queue), newId(), wait.sinceMicros())
                .with("crossdock.settlement", label(kind));
        switch (kind) {
            case ACCEPT, RELEASE, REQUEUE -> {}
            default -> span.failed(label(kind));
        }
        finish(span);
        if (kind != Settlement.Kind.ACCEPT) {
            synchronized (returnedMicros) {
                returnedMicros.put(Spot.inQueue(queue, id), nowMicros());
                if (returnedMicros.size() > MAX_RETURNED) {
                    returnedMicros.remove(returnedMicros.keySet().iterator().next());
                }
            }
        }
    }

    /**
     * Begins to take a message out of its queue: as a dead letter, or with no reason for an operator. Null if it is in no trace. The
     * move may have to be tried again, so the span is ended only once it has been made.
     */
    public @Nullable Open moving(Message message, String queue, Address target, @Nullable String reason) {
        TraceContext parent = contextOf(message);
        if (parent == null) {
            return null;
        }
        Span span = begin(reason == null ? Operation.MOVE : Operation.DEAD_LETTER, parent, target)
                .with("crossdock.source", Span.isAnonymous(new Address.Queue(queue)) ? null : queue);
        return new Open(reason == null ? span : span.failed(reason), message);
    }

    /** A message has left its queue as a dead letter while it waited there. */
    public void waitedInVain(String queue, long id, Message message) {
        TraceContext parent = contextOf(message);
        if (parent != null) {
            endWait(parent, queue, id, newId());
        }
    }

    /** A shared group's queue holds copies of a log's records, which carry no context. */
    private @Nullable TraceContext contextOf(Message message) {
        return message.trace() == null && message.origin().equals(RecordFields.PROTOCOL)
                ? sendersContext(message)
                : message.trace();
    }

    private static @Nullable TraceContext sendersContext(Message message) {
        try {
            long sentMicros = message.timestampMillis() > 0 && message.timestampMillis() < Long.MAX_VALUE / 1_000
                    ? message.timestampMillis() * 1_000
                    : Long.MAX_VALUE;
            return TraceContext.in(message.sentProperties(), sentMicros);
        } catch (Refusal undecodable) {
            // Its own protocol may well pass it on, so that must not depend on tracing.
            return null;
        }
    }

    private static Span about(Span span, Message message) {
        return span.with("messaging.message.id", message.duplicateId())
                .with("messaging.message.envelope.size", (long) message.sizeBytes());
    }

    private Span begin(Operation operation, TraceContext parent, Address destination) {
        return begin(operation, parent, destination, newId(), nowMicros());
    }

    private Span begin(Operation operation, TraceContext parent, Address destination, long id, long startMicros) {
        return new Span(source.get(), operation, parent.at(id, startMicros), parent.spanId(), destination);
    }

    private long newId() {
        return requireNonNull(sink).newSpanId();
    }

    private void finish(Span span) {
        requireNonNull(sink).add(span.endedAt(nowMicros()));
    }

    private static String label(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
