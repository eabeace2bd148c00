/** A client's subscriptions, and the outbox that sends it their messages. */
@NullMarked
package io.crossdock.mqtt.delivery;

import org.jspecify.annotations.NullMarked;
