/** A second site: how a primary feeds its standby, and how that follows it and is promoted. */
@NullMarked
package io.crossdock.cluster.standby;

import org.jspecify.annotations.NullMarked;
