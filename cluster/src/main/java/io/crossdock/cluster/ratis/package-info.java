/** Keeps this node's copies of the definitions and the shards in step with the others, through Ratis. */
@NullMarked
package io.crossdock.cluster.ratis;

import org.jspecify.annotations.NullMarked;
