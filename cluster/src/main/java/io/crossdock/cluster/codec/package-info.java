/** How values travel between nodes: tables of explicit type ids, with no reflection. */
@NullMarked
package io.crossdock.cluster.codec;

import org.jspecify.annotations.NullMarked;
