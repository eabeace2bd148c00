/** Runs the group coordinator and the transaction coordinator on one event loop. */
@NullMarked
package io.crossdock.stream.coordinator;

import org.jspecify.annotations.NullMarked;
