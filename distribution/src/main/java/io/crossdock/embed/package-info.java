/** Runs the broker inside another program. */
@NullMarked
package io.crossdock.embed;

import org.jspecify.annotations.NullMarked;
