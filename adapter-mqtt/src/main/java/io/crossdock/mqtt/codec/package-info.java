/** Reads and writes packets, and maps their topics and properties to the broker's messages. */
@NullMarked
package io.crossdock.mqtt.codec;

import org.jspecify.annotations.NullMarked;
