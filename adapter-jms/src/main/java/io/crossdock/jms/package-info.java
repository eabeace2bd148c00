/**
 * OpenWire, the protocol of ActiveMQ Classic's JMS client. {@link io.crossdock.jms.OpenWireConnection} reads frames,
 * and {@link io.crossdock.jms.JmsConnection} acts on them. Never log a command: printing an object message
 * deserializes it.
 */
@NullMarked
package io.crossdock.jms;

import org.jspecify.annotations.NullMarked;
