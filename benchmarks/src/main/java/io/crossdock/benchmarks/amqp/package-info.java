/** An AMQP 1.0 generator on raw sockets. */
@NullMarked
package io.crossdock.benchmarks.amqp;

import org.jspecify.annotations.NullMarked;
