package io.crossdock.core.broker.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.broker.storage.Journals;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The journals of a single node. */
record LocalJournals(String history, Loop first, Supplier<List<Replica<?>>> replicas, SiteRole role)
        implements Journals {
    /** The history lasts only while a standby can follow, since otherwise compaction writes files that no journal holds. */
    static String history(DataFolder folder, boolean followed) throws IOException {
        Path file = folder.root().resolve(DataFolder.HISTORY);
        if (!followed) {
            if (Files.deleteIfExists(file)) {
                folder.disk().syncFolder(".");
            }
            return "";
        } else if (!Files.exists(file)) {
            folder.disk()
                    .replace(
                            ".",
                            DataFolder.HISTORY,
                            Unpooled.copiedBuffer(UUID.randomUUID().toString(), UTF_8));
        }
        return Files.readString(file);
    }

    private <T> Future<List<T>> onEach(List<Replica<?>> all, IntFunction<Future<T>> step) {
        return Calls.map(
                IntStream.range(0, all.size()).boxed().toList(),
                journal -> Calls.ask(first, all.get(journal).loop(), () -> step.apply(journal)));
    }

    @Override
    public void keep(List<Long> positions) {
        List<Replica<?>> all = replicas.get();
        IntStream.range(0, all.size())
                .forEach(journal -> all.get(journal)
                        .loop()
                        .execute(() -> all.get(journal).tail.keepFrom(Journals.at(positions, journal))));
    }

    /** The cut is synced before it is given out, or a power cut could leave this node behind its standby. */
    @Override
    public Cut cut(List<Long> positions) {
        List<Replica<?>> all = replicas.get();
        return Blocking.on(
                first,
                () -> onEach(
                                all,
                                journal -> Future.succeededFuture(
                                        all.get(journal).tail.pause(Journals.at(positions, journal))))
                        .compose(pauses -> onEach(all, journal -> {
                                    boolean held = pauses.get(journal).end();
                                    return all.get(journal).tail.sync().map(held);
                                })
                                .map(held -> {
                                    if (held.contains(false) || replicas.get().size() != all.size()) {
                                        throw Refusal.busy("the shards could not all be paused at one moment");
                                    }
                                    return new Cut(
                                            pauses.stream()
                                                    .map(pause -> pause.position)
                                                    .toList(),
                                            pauses.stream()
                                                    .mapToLong(pause -> pause.messagesBehind)
                                                    .sum());
                                })));
    }

    @Override
    public ByteBuf read(int journal, long fromPosition, long toPosition) throws IOException {
        return replicas.get().get(journal).tail.read(fromPosition, toPosition);
    }

    @Override
    public boolean hasStoodDown() {
        return role.hasStoodDown();
    }
}
