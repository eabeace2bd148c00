package io.crossdock.rest.delivery;

import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.EventStream;
import io.vertx.core.Future;

/** Follows a log as server-sent events, at its reader's pace. Each event's id is the cursor from which to resume. */
public final class LogEvents implements Receiver {
    private static final int CREDIT = 256;

    private final EventStream stream;
    private final LogCursor cursor;
    private final CreditWindow window;

    private LogEvents(Call call, LogCursor cursor) {
        this.cursor = cursor;
        stream = new EventStream(call);
        window = new CreditWindow(call.session(), this, stream::isFull);
    }

    public static Future<?> run(Call call, long keepAliveMillis) {
        return LogCursor.locate(call, "latest", call.request().getHeader("Last-Event-ID"))
                .compose(cursor -> new LogEvents(call, cursor).follow(keepAliveMillis));
    }

    private Future<Void> follow(long keepAliveMillis) {
        return window.open(ConsumerSource.log(cursor.rest(), false)).compose(opened -> {
            Future<Void> over =
                    stream.open("following " + cursor.rest().log(), keepAliveMillis, full -> window.updatePause());
            // A reader that is cut off before its first record must still resume from this position.
            stream.id(cursor.toString());
            stream.endEvent();
            window.stream(CREDIT);
            return over;
        });
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        cursor.advance(delivery.partition(), delivery.sequence() + 1);
        stream.id(cursor.toString());
        stream.data(EventStream.encode(JsonForm.writeRecord(delivery.partition(), delivery.sequence(), message)));
        window.stream(CREDIT);
    }

    @Override
    public void ended(Refusal why) {
        stream.end(why);
    }
}
