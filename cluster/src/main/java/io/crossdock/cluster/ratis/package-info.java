/** Replicates the definitions and the shards through Apache Ratis. */
@NullMarked
package io.crossdock.cluster.ratis;

import org.jspecify.annotations.NullMarked;
