/** The journal, group commit, and the replica that keeps a state machine in step with its journal. */
@NullMarked
package io.crossdock.core.engine.journal;

import org.jspecify.annotations.NullMarked;
