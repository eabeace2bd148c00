/** Bridges over AMQP 0-9-1. They use our own codec, so that properties and headers cross as the bytes that they are. */
@NullMarked
package io.crossdock.amqp.v091.bridge;

import org.jspecify.annotations.NullMarked;
