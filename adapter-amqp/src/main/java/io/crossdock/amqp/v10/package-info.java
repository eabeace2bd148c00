/** AMQP 1.0, and JMS as Qpid JMS maps it. */
@NullMarked
package io.crossdock.amqp.v10;

import org.jspecify.annotations.NullMarked;
