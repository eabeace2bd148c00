/** The journal, and the accumulator that keeps a state machine in step with it. */
@NullMarked
package io.crossdock.core.engine.journal;

import org.jspecify.annotations.NullMarked;
