/** Answers an operator's questions: explain, trace, queue reports and connections. */
@NullMarked
package io.crossdock.core.broker.diagnostics;

import org.jspecify.annotations.NullMarked;
