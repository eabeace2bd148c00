package io.crossdock.core.broker.server;

import java.io.Closeable;
import java.io.IOException;

/** The module that links a primary and its standby, found by {@link ServiceLoader} only when their certificates are set. */
public interface Sites {
    /** Starts a single node on the data folder, and returns once clients can connect. */
    @FunctionalInterface
    interface Starter {
        void start() throws IOException;
    }

    /**
     * Opens the port for the other site, or throws {@link StartupFailure}. With {@code standby.of} it also follows that site in the
     * background, and calls the starter if this node is or becomes the primary.
     */
    Closeable open(NodeResources resources, Starter starter) throws IOException;
}
