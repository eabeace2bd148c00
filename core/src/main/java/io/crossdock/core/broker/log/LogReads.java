package io.crossdock.core.broker.log;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Loop;
import io.crossdock.core.broker.reply.Gateway;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;

/** Reads pages of records from the shards, as any protocol but Kafka's sees them. Any loop may call it. */
public record LogReads(Catalog catalog, Shards shards, Gateway gateway) {
    ShardHandle shard(LogDefinition log, int partition) {
        return shards.get(log.shards().get(partition));
    }

    /** Reads from the query's partition, within this much memory. */
    Future<LogPage> read(Loop loop, LogDefinition log, LogQuery query, long offset, int maxRecords, int memoryBytes) {
        return shard(log, query.partition())
                .ask(loop, new LogCommand.ReadRecords(log.id(), query, offset, maxRecords, memoryBytes))
                .map(page -> gateway.admit(page, log.name(), loop.nowMillis()));
    }
}
