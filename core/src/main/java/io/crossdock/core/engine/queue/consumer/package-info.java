/** A queue's consumers, and which message each of them may get next. None of it is stored. */
@NullMarked
package io.crossdock.core.engine.queue.consumer;

import org.jspecify.annotations.NullMarked;
