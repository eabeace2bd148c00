/** A session's transactions, from their start until the engine commits or prepares them. */
@NullMarked
package io.crossdock.core.broker.transaction;

import org.jspecify.annotations.NullMarked;
