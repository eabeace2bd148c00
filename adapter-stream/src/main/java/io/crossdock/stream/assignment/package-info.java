/** Decides which member of a consumer group should read which partition. */
@NullMarked
package io.crossdock.stream.assignment;

import org.jspecify.annotations.NullMarked;
