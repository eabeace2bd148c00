/** Authenticated connections between nodes: the interface that the rest is written against, and Netty behind it. */
@NullMarked
package io.crossdock.cluster.transport;

import org.jspecify.annotations.NullMarked;
