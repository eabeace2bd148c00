package io.crossdock.core.engine.queue;

import io.crossdock.api.admin.Overview;

/** What a queue holds, and how many messages it has taken and delivered since it was last asked. */
public record Activity(Overview.Depth depth, long arrived, long delivered) {}
