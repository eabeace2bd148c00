/** Sorted tables in memory, of which a snapshot costs next to nothing. */
@NullMarked
package io.crossdock.core.engine.table;

import org.jspecify.annotations.NullMarked;
