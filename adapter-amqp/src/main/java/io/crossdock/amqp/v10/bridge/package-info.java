/** Bridges to other AMQP 1.0 brokers. */
@NullMarked
package io.crossdock.amqp.v10.bridge;

import org.jspecify.annotations.NullMarked;
