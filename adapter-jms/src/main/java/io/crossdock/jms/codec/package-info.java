/** Checks, reads and writes OpenWire commands, and maps their destinations and messages. */
@NullMarked
package io.crossdock.jms.codec;

import org.jspecify.annotations.NullMarked;
