/** Joins a node to its cluster, and runs its incarnations one after another. */
@NullMarked
package io.crossdock.cluster.lifecycle;

import org.jspecify.annotations.NullMarked;
