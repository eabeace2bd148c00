/** A shard's leader as the other nodes see it: it takes their commands, and holds the shard's locks. */
@NullMarked
package io.crossdock.cluster.ownership;

import org.jspecify.annotations.NullMarked;
