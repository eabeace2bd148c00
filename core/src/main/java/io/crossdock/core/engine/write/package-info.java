/** The operations that a shard can be asked to store, and their dispatch to queues, logs, retained messages and state. */
@NullMarked
package io.crossdock.core.engine.write;

import org.jspecify.annotations.NullMarked;
