/** An MQTT 3.1.1 generator on raw sockets. */
@NullMarked
package io.crossdock.benchmarks.mqtt;

import org.jspecify.annotations.NullMarked;
