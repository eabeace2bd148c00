/** Bytes and codes: responses, compression, stored values and Kafka's errors. */
@NullMarked
package io.crossdock.stream.codec;

import org.jspecify.annotations.NullMarked;
