/** Retained messages: their journal records, the index by topic, and the leader that stores, expires and reads them. */
@NullMarked
package io.crossdock.core.engine.retained;

import org.jspecify.annotations.NullMarked;
