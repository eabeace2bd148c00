/** The keys and values that adapters and the broker store on a shard. */
@NullMarked
package io.crossdock.core.engine.state;

import org.jspecify.annotations.NullMarked;
