/** Runs the services of the shards that this node leads. */
@NullMarked
package io.crossdock.core.broker.service;

import org.jspecify.annotations.NullMarked;
