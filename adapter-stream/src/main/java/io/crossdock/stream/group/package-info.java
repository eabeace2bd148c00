/** Consumer groups with the classic rebalance protocol, and their committed offsets. */
@NullMarked
package io.crossdock.stream.group;

import org.jspecify.annotations.NullMarked;
