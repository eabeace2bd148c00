/** Lets Kafka's share consumers take and settle the records of a log's shared group, beside the readers of other protocols. */
@NullMarked
package io.crossdock.stream.share;

import org.jspecify.annotations.NullMarked;
