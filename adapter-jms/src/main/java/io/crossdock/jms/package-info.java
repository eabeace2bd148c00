/** OpenWire, ActiveMQ Classic's protocol. Never log a command: printing an object message deserializes it. */
@NullMarked
package io.crossdock.jms;

import org.jspecify.annotations.NullMarked;
