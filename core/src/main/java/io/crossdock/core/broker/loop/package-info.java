/** The real event loops, and how other threads wait for them. */
@NullMarked
package io.crossdock.core.broker.loop;

import org.jspecify.annotations.NullMarked;
