/** Bridges to other MQTT brokers. */
@NullMarked
package io.crossdock.mqtt.bridge;

import org.jspecify.annotations.NullMarked;
