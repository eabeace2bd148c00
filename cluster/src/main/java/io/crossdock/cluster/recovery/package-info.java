/** Takes data out of one cluster so that it can found another: after a loss of its majority, or from a backup. */
@NullMarked
package io.crossdock.cluster.recovery;

import org.jspecify.annotations.NullMarked;
