/** A session's queues, consumers and live subscriptions. */
@NullMarked
package io.crossdock.core.broker.consume;

import org.jspecify.annotations.NullMarked;
