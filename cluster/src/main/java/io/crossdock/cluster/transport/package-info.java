/** Authenticated connections between nodes, and what travels on them. Each has a thread that blocks on it. */
@NullMarked
package io.crossdock.cluster.transport;

import org.jspecify.annotations.NullMarked;
