/** The listeners and the batching writer that all adapters share. */
@NullMarked
package io.crossdock.core.broker.net;

import org.jspecify.annotations.NullMarked;
