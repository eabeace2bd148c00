package io.crossdock.amqp.v091.session;

import io.crossdock.api.Delivery;

/** A delivery that the client has yet to settle. */
record Unacked(long tag, Delivery delivery, Subscriber subscriber) {}
