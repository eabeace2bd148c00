package io.crossdock.rest.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Loop;
import io.crossdock.api.Text;
import io.crossdock.rest.codec.Piece;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A response of server-sent events, on its request's loop. Events are gathered and written once a turn. Data is JSON on
 * one line, so a message cannot end its event or forge another.
 */
public final class EventStream {
    private static final int HIGH_WATER_BYTES = 256 * 1024;

    private final Call call;
    private final Loop loop;
    private final Promise<Void> closed = Promise.promise();
    private final ResponseOutput out;
    private boolean full;
    private Handler<Boolean> onFull = isFull -> {};
    private Loop.@Nullable Timer keepAlive;
    private @Nullable Runnable onDrained;

    public EventStream(Call call) {
        this.call = call;
        this.loop = call.session().loop();
        this.out = new ResponseOutput(call.routing().response(), call.session(), this::wrote);
    }

    /** Call it before the first event. The future completes when the stream is over. */
    public Future<Void> open(String comment, long keepAliveMillis, Handler<Boolean> fullChanged) {
        onFull = fullChanged;
        call.disconnected().onSuccess(gone -> closed.tryComplete());
        if (isOpen()) {
            call.request().resume();
            // The header tells nginx not to hold events back.
            Responses.begin(call.routing(), 200, "text/event-stream; charset=utf-8")
                    .putHeader("X-Accel-Buffering", "no")
                    .setChunked(true);
            append(": " + Text.printable(comment) + "\n\n");
            keepAlive(keepAliveMillis);
            call.draining()
                    .onSuccess(began ->
                            end(new Problem(503, "node-leaving", call.sentAway().detail())));
        }
        return closed.future().onSuccess(over -> {
            if (keepAlive != null) {
                keepAlive.cancel();
            }
        });
    }

    public long unsentBytes() {
        return out.unsentBytes();
    }

    /** Runs the task once, when the reader has taken everything. */
    public void whenDrained(Runnable task) {
        onDrained = task;
    }

    public boolean isFull() {
        return full;
    }

    public boolean isOpen() {
        return !closed.future().isComplete();
    }

    /** Sets the id of the next event, or of none if {@link #endEvent} follows. */
    public void id(String id) {
        append("id: " + id + "\n");
    }

    public void endEvent() {
        append("\n");
    }

    /** Encodes an event's data once, for any number of streams. */
    public static List<Piece> encode(Object document) {
        return Piece.json("data: ", document, "\n\n");
    }

    public void data(List<Piece> encoded) {
        encoded.forEach(this::append);
    }

    public void event(String name, Object document) {
        append("event: " + name + "\n");
        data(encode(document));
    }

    /** Tells the reader why, and ends the response. */
    public void end(Throwable why) {
        finish("ended", Problem.of(why).document());
    }

    public void finish(String lastEvent, Object document) {
        if (isOpen()) {
            event(lastEvent, document);
            out.end();
            closed.tryComplete();
        }
    }

    public void abort() {
        if (closed.tryComplete()) {
            Responses.abort(call.routing());
        }
    }

    private void keepAlive(long periodMillis) {
        if (periodMillis > 0) {
            keepAlive = loop.schedule(periodMillis, () -> {
                if (out.unsentBytes() == 0) {
                    append(": keep-alive\n\n");
                }
                keepAlive(periodMillis);
            });
        }
    }

    private void append(String text) {
        append(Piece.raw(text.getBytes(UTF_8)));
    }

    private void append(Piece piece) {
        if (isOpen()) {
            out.add(piece);
            signal();
        }
    }

    private void wrote() {
        signal();
        Runnable task = onDrained;
        if (out.unsentBytes() == 0 && task != null) {
            onDrained = null;
            task.run();
        }
    }

    private void signal() {
        boolean isFull = out.unsentBytes() > HIGH_WATER_BYTES;
        if (isFull != full && isOpen()) {
            full = isFull;
            onFull.handle(isFull);
        }
    }
}
