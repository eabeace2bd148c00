/** The node's memory budget, and each client's account with it. */
@NullMarked
package io.crossdock.core.engine.memory;

import org.jspecify.annotations.NullMarked;
