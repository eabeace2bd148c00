/** Takes the files of every shard at one cut, from the nodes that lead them, while the cluster runs. */
@NullMarked
package io.crossdock.cluster.backup;

import org.jspecify.annotations.NullMarked;
