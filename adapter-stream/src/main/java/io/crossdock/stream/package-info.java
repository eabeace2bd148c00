/** The Kafka protocol, on core's logs. A Kafka topic is a log. */
@NullMarked
package io.crossdock.stream;

import org.jspecify.annotations.NullMarked;
