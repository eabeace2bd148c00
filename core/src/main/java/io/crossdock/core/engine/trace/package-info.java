/** What a node notes for operators: traces, flows, unmatched topics and disconnects. None of it is stored. */
@NullMarked
package io.crossdock.core.engine.trace;

import org.jspecify.annotations.NullMarked;
