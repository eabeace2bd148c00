/** A client's session: its rights, limits and memory, and what ends with it. A session belongs to one loop. */
@NullMarked
package io.crossdock.core.broker.session;

import org.jspecify.annotations.NullMarked;
