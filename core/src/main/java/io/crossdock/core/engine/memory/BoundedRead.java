package io.crossdock.core.engine.memory;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.function.IntFunction;

/**
 * A read whose size is not known beforehand, such as a page of a log. It reserves what is to be had, and tells the shard
 * to stay within that. If not even the first message fits, the shard says so without loading it, and the read waits for more.
 *
 * @param memory covers the value until it is released
 */
public record BoundedRead<T>(T value, OutputShare.Reservation memory) {
    private static final String DETAIL = "the first message is larger than the memory that the read has reserved";
    private static final int GROWTH = 4;

    /** The shard's answer when the first message does not fit. */
    public static Refusal tooSmall() {
        return Refusal.tooLarge(DETAIL);
    }

    /** The read gets the most bytes that it may load. */
    public static <T> Future<BoundedRead<T>> run(OutputShare share, long wantedBytes, IntFunction<Future<T>> read) {
        return attempt(share, share.fit(wantedBytes), read);
    }

    private static <T> Future<BoundedRead<T>> attempt(OutputShare share, long sizeBytes, IntFunction<Future<T>> read) {
        // A reservation this large is granted only with the pool's turn, which allows one message of any size.
        boolean unbounded = sizeBytes >= Math.min(share.largestBytes(), Integer.MAX_VALUE);
        return share.reserve(Math.min(sizeBytes, share.largestBytes()))
                .compose(reserved -> Calls.attempt(() -> read.apply(unbounded ? Integer.MAX_VALUE : (int) sizeBytes))
                        .compose(value -> Future.succeededFuture(new BoundedRead<>(value, reserved)), failure -> {
                            reserved.release();
                            return !unbounded && Refusal.from(failure).reason() == Reason.TOO_LARGE
                                    ? attempt(share, sizeBytes * GROWTH, read)
                                    : Future.failedFuture(failure);
                        }));
    }
}
