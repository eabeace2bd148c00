/** Matches topics to live subscribers, queues and logs. */
@NullMarked
package io.crossdock.core.engine.routing;

import org.jspecify.annotations.NullMarked;
