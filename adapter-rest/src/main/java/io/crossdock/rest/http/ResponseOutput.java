package io.crossdock.rest.http;

import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Session;
import io.crossdock.rest.codec.Piece;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import java.util.ArrayDeque;

/**
 * The body of a long response, written a slice at a time as the client reads it. Unsent pieces are charged to the
 * client's memory, and shared with other readers of the same message. Owned by its request's loop.
 */
final class ResponseOutput {
    private static final int SLICE_BYTES = 128 << 10;
    private static final int SHORT_SLICE_BYTES = 8 << 10;

    private record Waiting(Piece piece, Memory.Charge charge) {}

    private final HttpServerResponse response;
    private final Loop loop;
    private final Memory memory;
    private final Runnable changed;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();
    private int offset;
    private long unsentBytes;
    private boolean writing;
    private boolean ending;
    private boolean failed;

    /** Runs {@code changed} whenever a slice has been taken. */
    ResponseOutput(HttpServerResponse response, Session session, Runnable changed) {
        this.response = response;
        this.loop = session.loop();
        this.memory = session.memory();
        this.changed = changed;
    }

    long unsentBytes() {
        return unsentBytes;
    }

    void add(Piece piece) {
        if (!failed) {
            waiting.add(new Waiting(piece, memory.holdOutput(piece.bytes(), piece.bytes().length)));
            unsentBytes += piece.bytes().length;
            writeSoon();
        }
    }

    /** Ends the response after all that has been added. */
    void end() {
        ending = true;
        writeSoon();
    }

    private void writeSoon() {
        if (!writing) {
            writing = true;
            loop.execute(this::write);
        }
    }

    private void write() {
        if (failed || response.closed() || response.ended()) {
            discard();
            return;
        }
        int maxBytes = memory.isShort() ? SHORT_SLICE_BYTES : SLICE_BYTES;
        Buffer slice = Buffer.buffer((int) Math.min(unsentBytes, maxBytes));
        long takenBytes = fill(slice, maxBytes);
        boolean last = ending && waiting.isEmpty();
        (last ? response.end(slice) : response.write(slice)).onComplete((written, failure) -> {
            unsentBytes -= takenBytes;
            // Core has closed the connection after a write that failed.
            failed = failure != null;
            writing = last;
            if (failed) {
                discard();
            } else if (!waiting.isEmpty() || (ending && !last)) {
                writeSoon();
            }
            changed.run();
        });
    }

    private long fill(Buffer slice, int maxBytes) {
        long takenBytes = 0;
        while (!waiting.isEmpty() && slice.length() < maxBytes) {
            Piece piece = waiting.element().piece();
            int next = piece.appendTo(slice, offset, maxBytes - slice.length());
            takenBytes += next - offset;
            offset = next;
            if (offset == piece.bytes().length) {
                waiting.remove().charge().release();
                offset = 0;
            }
        }
        return takenBytes;
    }

    private void discard() {
        failed = true;
        waiting.forEach(each -> each.charge().release());
        waiting.clear();
    }
}
