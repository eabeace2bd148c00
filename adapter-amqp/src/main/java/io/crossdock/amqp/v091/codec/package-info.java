/** Frames, methods, field tables and reply codes. */
@NullMarked
package io.crossdock.amqp.v091.codec;

import org.jspecify.annotations.NullMarked;
