/** Retained messages: their journal records, the index by topic, the leader that stores, expires and reads them, and
 * what keeps a replay into a queue in order. The broker's {@code RetainedReplay} pages through every shard for a new
 * subscriber. */
@NullMarked
package io.crossdock.core.engine.retained;

import org.jspecify.annotations.NullMarked;
