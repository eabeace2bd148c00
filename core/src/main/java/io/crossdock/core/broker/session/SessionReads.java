package io.crossdock.core.broker.session;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.memory.BoundedRead;
import io.crossdock.core.engine.memory.OutputShare;
import io.vertx.core.Future;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;

/**
 * The memory of the pages that a session is handed as the results of futures. A client with a connection has written a page
 * by the end of the turn. An HTTP request gathers its answer from many, so it holds them until its session closes.
 */
public final class SessionReads implements ClientSession.Resource {
    private final Loop loop;
    private final OutputShare memory;
    private boolean gathers;
    private long gatheredBytes;

    SessionReads(Loop loop, OutputShare memory, boolean gathers) {
        this.loop = loop;
        this.memory = memory;
        this.gathers = gathers;
    }

    public <T> Future<T> read(long wantedBytes, ToLongFunction<T> heapBytes, IntFunction<Future<T>> read) {
        return BoundedRead.run(memory, wantedBytes, read).map(done -> {
            if (gathers) {
                gather(heapBytes.applyAsLong(done.value()));
                done.memory().release();
            } else {
                loop.execute(done.memory()::release);
            }
            return done.value();
        });
    }

    /** Counts more of the answer, or with a negative size less. */
    public void gather(long sizeBytes) {
        if (gathers) {
            gatheredBytes += sizeBytes;
            memory.addGathered(sizeBytes);
        }
    }

    @Override
    public Future<Void> release() {
        gather(-gatheredBytes);
        gathers = false;
        return Future.succeededFuture();
    }
}
