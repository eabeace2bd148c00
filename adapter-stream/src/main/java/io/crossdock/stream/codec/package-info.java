/** Encodes responses, compressed batches, stored values and Kafka's error codes. */
@NullMarked
package io.crossdock.stream.codec;

import org.jspecify.annotations.NullMarked;
