/** Which queues and logs exist, where they live and what they subscribe to: one state machine beside the shards. */
@NullMarked
package io.crossdock.core.engine.catalog;

import org.jspecify.annotations.NullMarked;
