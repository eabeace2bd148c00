/** What is stored of queues: their journal records, the index that those build, and the cache of messages. */
@NullMarked
package io.crossdock.core.engine.queue.store;

import org.jspecify.annotations.NullMarked;
