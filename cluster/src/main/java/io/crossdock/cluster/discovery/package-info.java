/** Hazelcast, carried over the cluster's own connections: it finds nodes, and shares their counters and use of limits. */
@NullMarked
package io.crossdock.cluster.discovery;

import org.jspecify.annotations.NullMarked;
