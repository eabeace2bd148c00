/** Finds nodes and shares their counters, through Hazelcast. */
@NullMarked
package io.crossdock.cluster.discovery;

import org.jspecify.annotations.NullMarked;
