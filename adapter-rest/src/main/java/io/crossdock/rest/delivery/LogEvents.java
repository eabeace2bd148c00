package io.crossdock.rest.delivery;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.EventStream;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** Follows a log, as server-sent events, at its reader's pace. Each id is the cursor from which to go on. */
public final class LogEvents implements Receiver {
    private static final int CREDIT = 256;

    private final EventStream stream;
    private final LogCursor cursor;
    private @Nullable Consumer consumer;
    private int usedCredit;

    private LogEvents(EventStream stream, LogCursor cursor) {
        this.stream = stream;
        this.cursor = cursor;
    }

    public static Future<?> run(Call call, long keepAliveMillis) {
        return LogCursor.locate(call, "latest", call.request().getHeader("Last-Event-ID"))
                .compose(cursor -> {
                    LogEvents events = new LogEvents(new EventStream(call), cursor);
                    return call.session()
                            .logs()
                            .follow(cursor.rest(), false, events)
                            .compose(consumer -> events.start(consumer, keepAliveMillis));
                });
    }

    private Future<Void> start(Consumer following, long keepAliveMillis) {
        consumer = following;
        Future<Void> over = stream.open("following " + cursor.rest().log(), keepAliveMillis, following::pause);
        // A reader that is cut off before its first record must still come back to this place.
        stream.id(cursor.toString());
        stream.endEvent();
        following.grant(CREDIT);
        return over;
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        cursor.advance(delivery.partition(), delivery.sequence() + 1);
        stream.id(cursor.toString());
        stream.data(EventStream.encode(JsonForm.writeRecord(delivery.partition(), delivery.sequence(), message)));
        if (++usedCredit == CREDIT / 2) {
            usedCredit = 0;
            requireNonNull(consumer).grant(CREDIT / 2);
        }
    }

    @Override
    public void ended(Refusal why) {
        stream.end(why);
    }
}
