/** Traces of messages and counts of their flows, for operators. None of it is stored. */
@NullMarked
package io.crossdock.core.engine.trace;

import org.jspecify.annotations.NullMarked;
