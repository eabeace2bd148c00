/** Event loops, and the ways in which work crosses between them. */
@NullMarked
package io.crossdock.core.engine.loop;

import org.jspecify.annotations.NullMarked;
