package io.crossdock.core.broker.log;

import io.crossdock.api.Address;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.core.broker.reply.Gateway;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.log.remote.NotLoaded;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Reads pages of records from the shards, as any protocol but Kafka's sees them. Any loop may call it. */
public record LogReads(Catalog catalog, Shards shards, Gateway gateway) {
    ShardHandle shard(LogDefinition log, int partition) {
        return shards.get(log.shards().get(partition));
    }

    /** Reads from the query's partition, within this much memory. */
    Future<LogPage> read(Loop loop, LogDefinition log, LogQuery query, long offset, int maxRecords, int memoryBytes) {
        LogDefinition now = catalog.log(log.name());
        Share loan = catalog.shares().any() ? catalog.loan(new Address.Log(log.name())) : null;
        if (now == null || now.id() != log.id() || (loan != null && !loan.lends(ShareSpec.RECEIVE))) {
            return Future.failedFuture(Refusal.gone("the log was deleted, or is no longer lent"));
        }
        return shard(log, query.partition())
                .ask(loop, new LogCommand.ReadRecords(log.id(), query, offset, maxRecords, memoryBytes))
                .map(page -> gateway.admit(loan == null ? page : borrowed(page), log.name(), loop.nowMillis()));
    }

    /** Repeats a read from an offset while its records are on their way from the object store. No memory is held meanwhile. */
    static Future<LogPage> whenLoaded(Loop loop, long offset, BooleanSupplier wanted, Supplier<Future<LogPage>> read) {
        Promise<LogPage> loaded = Promise.promise();
        Calls.repeat(() -> read.get()
                        .compose(page ->
                                page.nextOffset() == offset && offset < page.endOffset() && wanted.getAsBoolean()
                                        ? Calls.after(loop, NotLoaded.RETRY_MILLIS)
                                                .map(true)
                                        : Future.succeededFuture(!loaded.tryComplete(page))))
                .onFailure(loaded::fail);
        return loaded.future();
    }

    private static LogPage borrowed(LogPage page) {
        List<LogRecord> records = page.records().stream()
                .map(record -> new LogRecord(
                        record.partition(),
                        record.offset(),
                        record.message().withTokenAsReplyAddress(),
                        record.captured()))
                .toList();
        return new LogPage(records, page.nextOffset(), page.endOffset());
    }
}
