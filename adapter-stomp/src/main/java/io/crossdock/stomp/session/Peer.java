package io.crossdock.stomp.session;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.stomp.codec.FrameWriter;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What the parts of one connection work with. All of them run on its loop.
 *
 * @param named whether it gave a {@code client-id}
 * @param failure ends the connection with a refusal, and the receipt that it answers
 */
record Peer(
        AdapterHost host,
        Session broker,
        FrameWriter out,
        boolean named,
        int prefetch,
        BiConsumer<Refusal, @Nullable String> failure) {
    void fail(Throwable why, @Nullable String receipt) {
        failure.accept(Refusal.from(why), receipt);
    }
}
