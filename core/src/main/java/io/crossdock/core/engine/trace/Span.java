package io.crossdock.core.engine.trace;

import io.crossdock.api.Address;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Topic;
import io.crossdock.api.TraceContext;
import io.crossdock.api.admin.Party;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One step of one message, named by OpenTelemetry's conventions for messaging. It never holds a body, a property or the text of an
 * error, which may quote those. One thread fills it and then hands it to the {@link SpanSink}.
 */
public final class Span {
    private static final int MAX_TEXT_CHARS = 512;
    private static final int OVERHEAD_BYTES = 256;
    private static final int ATTRIBUTE_BYTES = 56;

    /** Each has the conventions' type of operation, where one fits. */
    public enum Operation {
        ACCEPT("receive"),
        ROUTE(""),
        WAIT(""),
        DELIVER("send"),
        SETTLE("settle"),
        DEAD_LETTER("send"),
        MOVE("send");

        private final String type;
        private final String label = name().toLowerCase(Locale.ROOT).replace('_', '-');

        Operation(String type) {
            this.type = type;
        }
    }

    /** A namespace on a node, which OpenTelemetry calls a resource. */
    public record Source(String namespace, int node) {}

    private final Source source;
    private final Operation operation;
    private final TraceContext context;
    private final long parentId;
    private final String name;
    private final Map<String, Object> attributes = new LinkedHashMap<>();
    private int sizeBytes;
    private long endMicros;
    private boolean failed;

    /** The context has its own id and its start. */
    Span(Source source, Operation operation, TraceContext context, long parentId, Address destination) {
        this.source = source;
        this.operation = operation;
        this.context = context;
        this.parentId = parentId;
        boolean anonymous = isAnonymous(destination);
        // The broker's own queues number as its clients do, and tools index spans by their names.
        boolean named = !anonymous
                && !(destination instanceof Address.Queue && destination.name().startsWith(QueueSpec.RESERVED_PREFIX));
        name = named ? operation.label + " " + cut(destination.name()) : operation.label;
        sizeBytes = OVERHEAD_BYTES + 2 * (name.length() + context.state().length());
        with("messaging.system", "crossdock");
        with("messaging.operation.name", operation.label);
        with("messaging.operation.type", operation.type);
        with("messaging.destination.name", anonymous ? null : destination.name());
        with("messaging.destination.anonymous", anonymous ? true : null);
        with("crossdock.destination.kind", kindOf(destination));
    }

    /** Whoever knows a reply address may send to it, so it is not told. */
    static boolean isAnonymous(Address address) {
        return ReplyTokens.in(address) != null
                || address.name().startsWith(ReplyTokens.QUEUE_PREFIX)
                || address.name().startsWith(QueueSpec.TEMPORARY_PREFIX)
                || GeneratedName.matches(address.name());
    }

    private static String kindOf(Address address) {
        if (address instanceof Topic) {
            return "topic";
        }
        return address instanceof Address.Queue ? "queue" : address instanceof Address.Log ? "log" : "exchange";
    }

    /** The value is text, a long or a boolean. Null and empty text are left out. */
    Span with(String key, @Nullable Object value) {
        if (value != null && !value.equals("")) {
            Object kept = value instanceof String text ? cut(text) : value;
            attributes.put(key, kept);
            sizeBytes += ATTRIBUTE_BYTES + (kept instanceof String text ? 2 * text.length() : 0);
        }
        return this;
    }

    Span with(Party client) {
        String address = client.remoteAddress();
        return with("network.protocol.name", client.protocol())
                .with("messaging.client.id", client.name())
                .with("client.address", address.substring(0, Math.max(0, address.lastIndexOf(':'))));
    }

    Span inPartition(int partition, long offset) {
        return with("messaging.destination.partition.id", String.valueOf(partition))
                .with("crossdock.offset", offset);
    }

    Span failed(String cause) {
        failed = true;
        return with("error.type", cause);
    }

    /** A span may begin on another node's clock, and still never ends before its start. */
    Span endedAt(long nowMicros) {
        endMicros = Math.max(nowMicros, context.sinceMicros());
        return this;
    }

    private static String cut(String text) {
        return Tap.cut(text, MAX_TEXT_CHARS);
    }

    public Source source() {
        return source;
    }

    public Operation operation() {
        return operation;
    }

    /** Its trace, its own id, and its start. */
    public TraceContext context() {
        return context;
    }

    public long parentId() {
        return parentId;
    }

    public String name() {
        return name;
    }

    public Map<String, Object> attributes() {
        return attributes;
    }

    public long endMicros() {
        return endMicros;
    }

    public boolean isFailed() {
        return failed;
    }

    /** Roughly the heap that it takes. */
    public int sizeBytes() {
        return sizeBytes;
    }
}
