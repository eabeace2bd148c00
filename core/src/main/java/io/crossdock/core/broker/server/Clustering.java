package io.crossdock.core.broker.server;

import io.crossdock.core.broker.config.StartupFailure;
import java.io.Closeable;
import java.io.IOException;
import java.util.ServiceLoader;

/** The cluster module, found by {@link ServiceLoader} only when nodes are listed. */
public interface Clustering {
    /**
     * Opens the cluster's ports, or throws {@link StartupFailure}, and then joins in the background. The node serves
     * clients whenever it can. Closing the result hands this node's work to the others and stops it.
     */
    Closeable join(NodeResources resources) throws IOException;
}
