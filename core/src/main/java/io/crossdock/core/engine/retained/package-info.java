/** Each topic's retained message. */
@NullMarked
package io.crossdock.core.engine.retained;

import org.jspecify.annotations.NullMarked;
