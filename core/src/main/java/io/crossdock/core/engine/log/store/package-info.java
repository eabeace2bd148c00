/** What is stored of logs. The state belongs to the shard's loop, and the segment files to its reader thread. */
@NullMarked
package io.crossdock.core.engine.log.store;

import org.jspecify.annotations.NullMarked;
