package io.crossdock.stream.share;

import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One ShareFetch's wait for records. It gives its readers credit, and after the first delivery takes what else is ready. */
final class Acquisition {
    /** One record that the fetch has taken. */
    record Taken(GroupReader reader, Delivery delivery, LogRecord record, Memory.Charge charge) {}

    private static final int MAX_BYTES = 4 << 20;
    private static final int MAX_BYTES_WHEN_SHORT = 64 << 10;

    private final Session session;
    private final List<GroupReader> readers;
    private final int maxRecords;
    private final int maxBytes;
    private final List<Taken> taken = new ArrayList<>();
    private final Promise<List<Taken>> done = Promise.promise();
    private Loop.@Nullable Timer timer;
    private long sizeBytes;
    private boolean ending;
    private boolean full;

    Acquisition(Session session, List<GroupReader> readers, int maxRecords, int maxBytes) {
        this.session = session;
        this.readers = readers;
        this.maxRecords = maxRecords;
        this.maxBytes = Math.min(maxBytes, session.memory().isShort() ? MAX_BYTES_WHEN_SHORT : MAX_BYTES);
    }

    Future<List<Taken>> run(long waitMillis) {
        readers.forEach(reader -> reader.grant(Math.max(1, maxRecords / readers.size())));
        if (waitMillis <= 0) {
            end();
        } else {
            timer = session.loop().schedule(waitMillis, this::end);
        }
        return done.future();
    }

    /** The first record is taken whatever its size. */
    boolean take(GroupReader reader, Delivery delivery, LogRecord record) {
        int ownBytes = record.message().sizeBytes();
        if (!full && !taken.isEmpty() && (taken.size() >= maxRecords || sizeBytes + ownBytes > maxBytes)) {
            full = true;
            // Otherwise what is given back would come straight here again.
            readers.forEach(each -> each.endCredit(false));
        }
        if (full || done.future().isComplete()) {
            return false;
        }
        sizeBytes += ownBytes;
        taken.add(new Taken(reader, delivery, record, session.memory().holdOutput(record.message(), ownBytes)));
        end();
        return true;
    }

    void end() {
        if (!ending) {
            ending = true;
            if (timer != null) {
                timer.cancel();
            }
            Futures.on(session.loop(), Futures.forEach(readers.stream(), reader -> reader.endCredit(true)))
                    .onComplete(ended -> done.complete(taken));
        }
    }
}
