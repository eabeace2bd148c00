/** The settings of the Kafka listener, and the address that it advertises. */
@NullMarked
package io.crossdock.stream.config;

import org.jspecify.annotations.NullMarked;
