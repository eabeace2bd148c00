/** Destinations and messages, between frames and the broker. */
@NullMarked
package io.crossdock.stomp.message;

import org.jspecify.annotations.NullMarked;
