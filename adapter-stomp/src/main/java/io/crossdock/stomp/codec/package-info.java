/** Frames, and the escapes of each version. */
@NullMarked
package io.crossdock.stomp.codec;

import org.jspecify.annotations.NullMarked;
