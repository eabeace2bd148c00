/** What a shard stores and checks so that a change of leader repeats no command. */
@NullMarked
package io.crossdock.core.engine.replication;

import org.jspecify.annotations.NullMarked;
