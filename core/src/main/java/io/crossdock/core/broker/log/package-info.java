/** A session's access to logs, and the pumps that feed home topics and shared groups. */
@NullMarked
package io.crossdock.core.broker.log;

import org.jspecify.annotations.NullMarked;
