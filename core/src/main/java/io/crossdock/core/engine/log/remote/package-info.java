/** The segments of logs in the object store: how they get there, and how they are read back. */
@NullMarked
package io.crossdock.core.engine.log.remote;

import org.jspecify.annotations.NullMarked;
