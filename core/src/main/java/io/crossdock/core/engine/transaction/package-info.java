/** Atomic work on one or several shards. */
@NullMarked
package io.crossdock.core.engine.transaction;

import org.jspecify.annotations.NullMarked;
