package io.crossdock.otlp;

import io.crossdock.api.TraceContext;
import io.crossdock.core.engine.trace.Span;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.common.AttributesBuilder;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.SpanId;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceId;
import io.opentelemetry.api.trace.TraceState;
import io.opentelemetry.api.trace.TraceStateBuilder;
import io.opentelemetry.sdk.common.InstrumentationScopeInfo;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.data.EventData;
import io.opentelemetry.sdk.trace.data.LinkData;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.data.StatusData;
import java.util.List;

/** One of the broker's spans, as OpenTelemetry's exporter reads it. The exporter asks twice for each part, so those are made once. */
final class ExportedSpan implements SpanData {
    private static final InstrumentationScopeInfo SCOPE = InstrumentationScopeInfo.create("io.crossdock");

    private final Span span;
    private final Resource resource;
    private final SpanContext context;
    private final SpanContext parent;
    private final Attributes attributes;

    ExportedSpan(Span span, Resource resource) {
        this.span = span;
        this.resource = resource;
        TraceContext own = span.context();
        String traceId = TraceId.fromLongs(own.traceHigh(), own.traceLow());
        TraceState state = stateOf(own.state());
        context = SpanContext.create(traceId, SpanId.fromLong(own.spanId()), TraceFlags.getSampled(), state);
        String parentId = SpanId.fromLong(span.parentId());
        parent = span.operation() == Span.Operation.ACCEPT
                ? SpanContext.createFromRemoteParent(traceId, parentId, TraceFlags.getSampled(), state)
                : SpanContext.create(traceId, parentId, TraceFlags.getSampled(), state);
        AttributesBuilder builder = Attributes.builder();
        span.attributes().forEach((key, value) -> {
            if (value instanceof Long number) {
                builder.put(key, number);
            } else if (value instanceof Boolean flag) {
                builder.put(key, flag);
            } else {
                builder.put(key, value.toString());
            }
        });
        attributes = builder.build();
    }

    /** The builder puts each entry first, and passes over one that is malformed. */
    private static TraceState stateOf(String header) {
        TraceStateBuilder state = TraceState.builder();
        String[] entries = header.split(",", -1);
        for (int i = entries.length - 1; i >= 0; i--) {
            String[] entry = entries[i].strip().split("=", 2);
            if (entry.length == 2) {
                state.put(entry[0], entry[1]);
            }
        }
        return state.build();
    }

    @Override
    public String getName() {
        return span.name();
    }

    @Override
    public SpanKind getKind() {
        return switch (span.operation()) {
            case ACCEPT -> SpanKind.CONSUMER;
            case DELIVER -> SpanKind.PRODUCER;
            default -> SpanKind.INTERNAL;
        };
    }

    @Override
    public SpanContext getSpanContext() {
        return context;
    }

    @Override
    public SpanContext getParentSpanContext() {
        return parent;
    }

    @Override
    public StatusData getStatus() {
        return span.isFailed() ? StatusData.error() : StatusData.unset();
    }

    @Override
    public long getStartEpochNanos() {
        return span.context().sinceMicros() * 1_000;
    }

    @Override
    public long getEndEpochNanos() {
        return span.endMicros() * 1_000;
    }

    @Override
    public Attributes getAttributes() {
        return attributes;
    }

    @Override
    public int getTotalAttributeCount() {
        return attributes.size();
    }

    @Override
    public List<EventData> getEvents() {
        return List.of();
    }

    @Override
    public int getTotalRecordedEvents() {
        return 0;
    }

    @Override
    public List<LinkData> getLinks() {
        return List.of();
    }

    @Override
    public int getTotalRecordedLinks() {
        return 0;
    }

    @Override
    public boolean hasEnded() {
        return true;
    }

    @Override
    public Resource getResource() {
        return resource;
    }

    @Override
    public InstrumentationScopeInfo getInstrumentationScopeInfo() {
        return SCOPE;
    }

    @Override
    @SuppressWarnings("deprecation") // The interface still asks for it.
    public io.opentelemetry.sdk.common.InstrumentationLibraryInfo getInstrumentationLibraryInfo() {
        return io.opentelemetry.sdk.common.InstrumentationLibraryInfo.create(SCOPE.getName(), null);
    }
}
