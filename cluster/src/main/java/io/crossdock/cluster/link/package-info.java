/** The traffic between live incarnations: commands, deliveries, live messages and locks. */
@NullMarked
package io.crossdock.cluster.link;

import org.jspecify.annotations.NullMarked;
