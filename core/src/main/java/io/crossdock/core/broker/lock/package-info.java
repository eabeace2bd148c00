/** Locks on names that only one session may hold, such as a client id. */
@NullMarked
package io.crossdock.core.broker.lock;

import org.jspecify.annotations.NullMarked;
