/** Which nodes belong to the cluster, which of them serve, and where each shard lives. */
@NullMarked
package io.crossdock.cluster.controller;

import org.jspecify.annotations.NullMarked;
