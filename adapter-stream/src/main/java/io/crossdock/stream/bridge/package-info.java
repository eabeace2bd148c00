/** Bridges to and from Kafka clusters. */
@NullMarked
package io.crossdock.stream.bridge;

import org.jspecify.annotations.NullMarked;
