package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/** One protocol family, found by {@link ServiceLoader}. Each broker makes its own instance. */
public interface Adapter {
    /** Names the protocol in sessions, and the adapter's stored state. */
    String name();

    default List<Setting<?>> settings() {
        return List.of();
    }

    /** The formats of the messages that it publishes with their original bytes. */
    default List<MessageFormat> formats() {
        return List.of();
    }

    /** How to read and write compressed batches, if it appends any through {@link Partitions}. */
    default Optional<Codecs> codecs() {
        return Optional.empty();
    }

    /** Runs on a loop, after storage has recovered. No client connects before the future completes. */
    Future<Void> start(AdapterHost host);

    /** Runs on a loop, after the connections were told to close and before storage stops. */
    default Future<Void> stop() {
        return Future.succeededFuture();
    }
}
