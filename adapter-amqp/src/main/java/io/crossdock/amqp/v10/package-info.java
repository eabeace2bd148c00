/**
 * AMQP 1.0, and JMS as Qpid JMS maps it. The protonj2 engine keeps the state of connections, sessions and links.
 * Framing is ours, so that a payload is copied once and a bad frame is seen before the engine is.
 */
@NullMarked
package io.crossdock.amqp.v10;

import org.jspecify.annotations.NullMarked;
