/** Bridges to other brokers, and the jobs that keep them and webhooks running. */
@NullMarked
package io.crossdock.core.broker.bridge;

import org.jspecify.annotations.NullMarked;
