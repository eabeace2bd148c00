package io.crossdock.core.broker.server;

import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.admin.TopicMapping;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.NamespaceChange;
import io.crossdock.core.engine.catalog.VirtualHostMigration;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.transaction.Work;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The second half of {@link VirtualHostMigration}: moves a former virtual host's retained messages into its namespace. Each
 * page is one transaction, so it can be cut short and run again. It runs on the first loop.
 */
record RetainedMigration(ServedNamespace namespace) {
    private static final int PAGE_MEMORY_BYTES = Integer.MAX_VALUE;
    private static final long RETRY_MILLIS = 1_000;

    /** It never fails. While a shard is away or the disk is full, the namespace serves and this goes on trying. */
    Future<Void> run() {
        if (level() == null || namespace.catalog.isDeleted()) {
            return Futures.done();
        }
        Loop loop = namespace.node.first;
        Future<Void> moved = namespace
                .sessionHost
                .locks()
                .exclusively(loop, "core/retained-migration", () -> moveAll(loop))
                .onFailure(failure -> loop.schedule(RETRY_MILLIS, () -> {
                    if (namespace.node.links.isWorking()) {
                        run();
                    }
                }));
        return namespace.node.storage.pressure().holdsAll() ? Futures.done() : moved.otherwiseEmpty();
    }

    private @Nullable String level() {
        return namespace.catalog.settings().values().get(VirtualHostMigration.RETAINED_BELOW);
    }

    private Future<Void> moveAll(Loop loop) {
        String level = level();
        if (level == null) {
            return Futures.done();
        }
        TopicMapping below = new TopicMapping(TopicFilter.parse(level + "/#"), TopicFilter.parse("#"));
        return Calls.forEach(namespace.shards.all(), shard -> move(loop, shard, below, ""))
                .compose(moved -> namespace.definitions.changeBroker(loop, () -> {
                    Map<String, String> rest =
                            new HashMap<>(namespace.catalog.settings().values());
                    rest.remove(VirtualHostMigration.RETAINED_BELOW);
                    return Optional.of(new NamespaceChange.Defined(
                            namespace.catalog.id(), namespace.catalog.name(), new Settings(rest)));
                }))
                .mapEmpty();
    }

    private Future<Void> move(Loop loop, ShardHandle shard, TopicMapping below, String afterTopic) {
        var read = new StoreCommand.ReadRetained(below.source(), afterTopic, PAGE_MEMORY_BYTES, Catalog.DEFAULT_ID);
        return shard.ask(loop, read).compose(page -> {
            Work work = new Work();
            for (Message message : page.messages()) {
                Topic inside = below.map((Topic) message.address());
                if (inside != null) {
                    Message cleared = Message.to(message.address(), Content.of(BodyKind.NONE, null))
                            .retain(true)
                            .build();
                    work.retain(cleared, namespace.all.defaultNamespace.shards.placement());
                    work.retain(
                            message.toBuilder()
                                    .address(inside)
                                    .via(null)
                                    .replayed(false)
                                    .build(),
                            namespace.shards.placement());
                }
            }
            String last = page.lastTopic();
            return namespace
                    .shards
                    .commit(loop, work)
                    .compose(stored -> last == null ? Futures.done() : move(loop, shard, below, last));
        });
    }
}
