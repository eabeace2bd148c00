package io.crossdock.amqp.v10.session;

import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.api.AdapterHost;

/** What all connections of one broker have in common. */
public record Shared(AdapterHost host, AmqpFormat format, String containerId, long idleTimeoutMillis, int linkCredit) {}
