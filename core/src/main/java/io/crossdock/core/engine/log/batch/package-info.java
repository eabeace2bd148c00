/** Kafka's record batch, which is how logs store records, and the mapping between its records and messages. */
@NullMarked
package io.crossdock.core.engine.log.batch;

import org.jspecify.annotations.NullMarked;
