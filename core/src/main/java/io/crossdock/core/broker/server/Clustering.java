package io.crossdock.core.broker.server;

import io.crossdock.core.broker.config.StartupFailure;
import java.io.Closeable;
import java.io.IOException;
import java.util.ServiceLoader;

/** The cluster module, found by {@link ServiceLoader} only when nodes are listed. */
public interface Clustering {
    /**
     * Opens the cluster's ports, or throws {@link StartupFailure}, and then joins in the background. It has the machine
     * serve whenever the node can.
     *
     * @return what hands this node's work to the others and stops it
     */
    Closeable join(NodeResources resources) throws IOException;
}
