/** Joins a node to its cluster, and has it serve whenever it can. */
@NullMarked
package io.crossdock.cluster.lifecycle;

import org.jspecify.annotations.NullMarked;
