/** Moves slots and queues between shards, and keeps each loop's commands in order while they do. */
@NullMarked
package io.crossdock.core.engine.move;

import org.jspecify.annotations.NullMarked;
