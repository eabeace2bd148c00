/** The journal, and the ledger that keeps a state machine in step with it. */
@NullMarked
package io.crossdock.core.journal;

import org.jspecify.annotations.NullMarked;
