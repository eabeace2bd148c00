/** Frames and types. Framing is ours, so a payload is copied once and protonj2 never sees a bad frame. */
@NullMarked
package io.crossdock.amqp.v10.codec;

import org.jspecify.annotations.NullMarked;
