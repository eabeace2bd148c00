package io.crossdock.rest.admin;

import io.crossdock.api.admin.Insight;
import io.crossdock.rest.codec.Documents;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.EventStream;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Map;

/** A trace, as server-sent events. While the reader is behind, events wait on the nodes, which count what does not fit. */
final class TraceEvents {
    private static final Duration DEFAULT_TIME = Duration.ofMinutes(1);
    private static final Duration MAX_TIME = Duration.ofHours(1);
    private static final long DEFAULT_EVENTS = 10_000;
    private static final long MAX_EVENTS = 1_000_000;
    private static final long POLL_MILLIS = 200;
    private static final long KEEP_ALIVE_MILLIS = 15_000;

    /** This is shorter than the time for which a node keeps a trace that nobody drains. */
    private static final long MAX_STALL_MILLIS = 10_000;

    private final Call call;
    private final EventStream stream;
    private final long endMillis;
    private long eventsLeft;
    private long drainedMillis;
    private boolean full;

    private TraceEvents(Call call) {
        this.call = call;
        stream = new EventStream(call);
        drainedMillis = call.session().loop().steadyMillis();
        endMillis = drainedMillis + call.query().millis("for", DEFAULT_TIME, MAX_TIME);
        eventsLeft = call.query().number("limit", DEFAULT_EVENTS, 1, MAX_EVENTS);
    }

    static Future<Void> run(Call call) {
        TraceEvents events = new TraceEvents(call);
        String filter = call.query().text("filter", "#");
        return call.admin()
                .insight()
                .trace(filter, call.query().text("selector"))
                .compose(trace -> {
                    Future<Void> over =
                            events.stream.open("tracing " + filter, KEEP_ALIVE_MILLIS, full -> events.full = full);
                    events.poll(trace);
                    return over;
                });
    }

    private void poll(Insight.Trace trace) {
        call.session().loop().schedule(POLL_MILLIS, () -> {
            if (stream.isOpen() && !full) {
                drain(trace);
            } else if (stream.isOpen() && call.session().loop().steadyMillis() - drainedMillis < MAX_STALL_MILLIS) {
                poll(trace);
            } else {
                stream.abort();
            }
        });
    }

    private void drain(Insight.Trace trace) {
        drainedMillis = call.session().loop().steadyMillis();
        trace.drain().onFailure(stream::end).onSuccess(batch -> {
            batch.events().stream()
                    .limit(eventsLeft)
                    .forEach(event -> stream.data(EventStream.encode(Documents.of(event))));
            eventsLeft -= Math.min(eventsLeft, batch.events().size());
            if (batch.missed() > 0 && eventsLeft > 0) {
                stream.event("dropped", Map.of("count", batch.missed()));
            }
            if (eventsLeft == 0 || drainedMillis >= endMillis) {
                stream.finish("done", Map.of("reason", eventsLeft == 0 ? "limit" : "time"));
            } else {
                poll(trace);
            }
        });
    }
}
