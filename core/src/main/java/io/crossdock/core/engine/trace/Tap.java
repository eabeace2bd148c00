package io.crossdock.core.engine.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.TraceEvent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** One trace on one node. Events wait here to be drained; past the bound they are only counted. Any loop may call it. */
final class Tap {
    private static final int MAX_EVENTS = 1_000;
    private static final int MAX_REMEMBERED = 10_000;
    private static final int MAX_HASHED_BYTES = 4_096;
    private static final int MAX_PREVIEW_CHARS = 80;
    private static final int MAX_DETAIL_CHARS = 1_000;

    /** Decoding a larger one would hold up the loop. */
    private static final int MAX_OPENED_BYTES = 256 << 10;

    final long id;
    final TraceScope scope;
    volatile long drainedMillis;

    private final int node;
    private final LongSupplier clockMicros;
    private final Predicate<Topic> receivable;
    private final Map<Spot, TraceEvent.Subject> remembered = new LinkedHashMap<>();
    private List<TraceEvent> events = new ArrayList<>();
    private long missed;

    Tap(long id, int node, TraceScope scope, Predicate<Topic> receivable, LongSupplier clockMicros, long nowMillis) {
        this.clockMicros = clockMicros;
        this.id = id;
        this.node = node;
        this.scope = scope;
        this.receivable = receivable;
        this.drainedMillis = nowMillis;
    }

    synchronized void add(
            TraceEvent.Step step, Message message, @Nullable String place, @Nullable Party client, String detail) {
        if (hasRoom()) {
            keep(step, subject(message), place, client, detail);
        }
    }

    synchronized void add(TraceEvent.Step step, Spot spot, @Nullable Party client, String detail) {
        TraceEvent.Subject subject = remembered.get(spot);
        if ((subject != null || scope.coversAllIn(spot.place())) && hasRoom()) {
            String where = spot.describe() + (detail.isEmpty() ? "" : ", ");
            keep(step, subject, spot.place(), client, subject == null ? where + detail : detail);
        }
    }

    void notice(Spot spot, Message message) {
        if (scope.covers(message, List.of(spot.place()))) {
            remember(spot, message);
        }
    }

    private synchronized void remember(Spot spot, Message message) {
        if (events.size() < MAX_EVENTS
                && remembered.put(spot, subject(message)) == null
                && remembered.size() > MAX_REMEMBERED) {
            remembered.remove(remembered.keySet().iterator().next());
        }
    }

    /** Fetched batches are not decoded, so the trace names only the records that it saw being stored. */
    synchronized void fetched(Party receiver, Spot first, long records) {
        long named = 0;
        for (long i = 0; i < Math.min(records, MAX_EVENTS); i++) {
            if (remembered.containsKey(first.plus(i))) {
                add(TraceEvent.Step.DELIVERED, first.plus(i), receiver, "");
                named++;
            }
        }
        if (named < records && scope.coversAllIn(first.place()) && hasRoom()) {
            String range = first.describe() + " to " + (first.id() + records - 1);
            keep(TraceEvent.Step.DELIVERED, null, first.place(), receiver, range);
        }
    }

    synchronized TraceEvent.Batch drain(long nowMillis) {
        TraceEvent.Batch batch = new TraceEvent.Batch(events, missed);
        events = new ArrayList<>();
        missed = 0;
        drainedMillis = nowMillis;
        return batch;
    }

    private boolean hasRoom() {
        missed += events.size() < MAX_EVENTS ? 0 : 1;
        return events.size() < MAX_EVENTS;
    }

    private void keep(
            TraceEvent.Step step,
            TraceEvent.@Nullable Subject subject,
            @Nullable String place,
            @Nullable Party client,
            String detail) {
        // Finer than a loop's clock, so that the events of several nodes can be put in order.
        long atMicros = clockMicros.getAsLong();
        events.add(new TraceEvent(atMicros, node, step, subject, place, client, cut(detail, MAX_DETAIL_CHARS)));
    }

    private TraceEvent.Subject subject(Message message) {
        CRC32C hash = new CRC32C();
        hash.update(Long.toString(message.timestampMillis()).getBytes(UTF_8));
        Content content = open(message);
        byte[] body = content == null ? null : content.body();
        String preview = null;
        if (body != null) {
            hash.update(body, 0, Math.min(body.length, MAX_HASHED_BYTES));
            preview = Text.looksLikeText(body) ? cut(new String(body, UTF_8), MAX_PREVIEW_CHARS) : null;
        }
        Object traceparent = content == null ? null : content.property(Message.TRACEPARENT_PROPERTY);
        return new TraceEvent.Subject(
                "%08x".formatted(hash.getValue()),
                message.address().toString(),
                body != null ? body.length : message.sizeBytes(),
                preview,
                traceparent == null ? null : cut(Values.text(traceparent), MAX_PREVIEW_CHARS));
    }

    private @Nullable Content open(Message message) {
        if (message.sizeBytes() > MAX_OPENED_BYTES
                || (message.address() instanceof Topic topic && !receivable.test(topic))) {
            return null;
        }
        try {
            return message.content();
        } catch (Refusal undecodable) {
            return null;
        }
    }

    static String cut(String text, int maxChars) {
        if (text.length() <= maxChars) {
            return text;
        }
        return text.substring(0, Character.isHighSurrogate(text.charAt(maxChars - 1)) ? maxChars - 1 : maxChars)
                + "...";
    }
}
