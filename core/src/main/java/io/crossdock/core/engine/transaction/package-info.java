/** Atomic work on one or several shards. {@link Coordinator} runs two-phase commit by sending commands to shards. Their
 * side is in {@code transaction.participant}, a package of its own because shards depend on it. */
@NullMarked
package io.crossdock.core.engine.transaction;

import org.jspecify.annotations.NullMarked;
