/** Sends commands to each shard's leader, and again to the next one. */
@NullMarked
package io.crossdock.cluster.forwarding;

import org.jspecify.annotations.NullMarked;
