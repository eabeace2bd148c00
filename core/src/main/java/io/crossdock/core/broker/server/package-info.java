/** Starts and stops a broker, and wires its parts together. It holds no rules of its own. */
@NullMarked
package io.crossdock.core.broker.server;

import org.jspecify.annotations.NullMarked;
