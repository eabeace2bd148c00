/** The channels between incarnations, and the packets on them. */
@NullMarked
package io.crossdock.cluster.link;

import org.jspecify.annotations.NullMarked;
