/** What serving nodes say to each other: commands, deliveries, live messages and claims. */
@NullMarked
package io.crossdock.cluster.link;

import org.jspecify.annotations.NullMarked;
