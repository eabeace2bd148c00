/**
 * MQTT 3.1, 3.1.1 and 5. An {@code MqttConnection} decodes packets and orders their handling; its {@code ClientSession}
 * joins an {@code Inbox}, {@code Subscriptions} and an {@code Outbox}. Section numbers are those of MQTT 5.0.
 */
@NullMarked
package io.crossdock.mqtt;

import org.jspecify.annotations.NullMarked;
