/** The definitions of resident queues, which their shard stores in the place of the catalog, and their subscriptions. */
@NullMarked
package io.crossdock.core.engine.resident;

import org.jspecify.annotations.NullMarked;
