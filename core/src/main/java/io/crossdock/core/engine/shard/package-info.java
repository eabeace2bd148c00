/** A shard is one journal on one loop. This package wires its parts together, and holds the commands that its leader takes. */
@NullMarked
package io.crossdock.core.engine.shard;

import org.jspecify.annotations.NullMarked;
