/** Starts and stops a broker. Adapters do not see this package or those below it. */
@NullMarked
package io.crossdock.core.broker.server;

import org.jspecify.annotations.NullMarked;
