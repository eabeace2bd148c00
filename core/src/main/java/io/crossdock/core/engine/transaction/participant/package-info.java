/** A shard's side of a transaction: checking, preparing and resolving operations, and what is stored meanwhile. */
@NullMarked
package io.crossdock.core.engine.transaction.participant;

import org.jspecify.annotations.NullMarked;
