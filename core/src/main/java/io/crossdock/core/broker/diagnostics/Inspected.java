package io.crossdock.core.broker.diagnostics;

import io.crossdock.core.broker.publish.Room;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.transaction.Shards;

/** The parts of one namespace that an operator's questions read. Any loop may use it. */
public record Inspected(
        Catalog catalog,
        Permissions permissions,
        Routing routing,
        Schemas schemas,
        Room room,
        Shards shards,
        NodeQuery.Broadcast nodes) {}
