package io.crossdock.stream.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Connector;
import io.crossdock.api.Futures;
import io.crossdock.api.Job;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.StateChange;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Mirrors;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.coordinator.CoordinatorCalls;
import io.crossdock.stream.group.CommittedOffset;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.naming.Context;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** One attempt of a mirror's bridge, and the mirror's side of it: the log, and its groups. Owned by the job's loop. */
final class MirrorJob implements Job, Connector.Events {
    private static final String SOURCE_KEY = "source";

    /** A failure that no further attempt would mend. */
    static final class Halt extends RuntimeException {
        private static final long serialVersionUID = 1;

        Halt(String why) {
            super(why);
        }
    }

    final Context context;
    final long skipGapAt;
    final Loop loop;
    private final Session session;
    private final Partitions partitions;
    private final String name;
    private final MirrorLink link;
    private long logId = -1;

    MirrorJob(Connector.Target target, String name, long skipGapAt, Context context) {
        this.name = name;
        this.skipGapAt = skipGapAt;
        this.context = context;
        session = context.session();
        loop = session.loop();
        partitions = Partitions.of(session);
        link = new MirrorLink(target, this);
    }

    @Override
    public Future<?> start() {
        return link.start().opened().recover(failure -> {
            failed(failure);
            return Future.failedFuture(failure);
        });
    }

    @Override
    public Future<?> stop() {
        return link.close();
    }

    @Override
    public Future<?> answer(String request) {
        return Futures.on(loop, link.ask(request));
    }

    @Override
    public void failed(Throwable why) {
        loop.execute(() -> {
            if (why instanceof Halt) {
                context.halt(String.valueOf(why.getMessage()));
            } else {
                context.fail(why);
            }
        });
    }

    @Override
    public void heldUp(@Nullable String why) {
        loop.execute(() -> {
            if (why == null) {
                context.moving();
            } else {
                context.retrying(why);
            }
        });
    }

    private LogRef log() {
        LogRef log = partitions.find(name);
        if (log == null || (logId >= 0 && log.id() != logId)) {
            throw new Halt("its log has been deleted; define the bridge again to start afresh");
        } else if (!log.spec().isMirror()) {
            throw new Halt("its log has been promoted, and is no mirror any more; delete the bridge");
        }
        logId = log.id();
        return log;
    }

    /** Whether nobody has said how long the log keeps its records, so that it should do as its source does. */
    boolean lacksRetention() {
        return Stream.of(
                        LogSettings.RETENTION,
                        LogSettings.RETENTION_BYTES,
                        LogSettings.COMPACTED,
                        LogSettings.KEEP_FOREVER)
                .noneMatch(log().spec().settings()::has);
    }

    /** Gives the log its source's partitions and any of these settings that it lacks. Returns where each partition ends. */
    Future<long[]> match(Uuid topicId, int count, Settings settings) {
        if (log().partitions() > count) {
            throw new Halt("the log has " + log().partitions() + " partitions, and its source only " + count);
        }
        LogSpec stated = requireNonNull(session.logs().find(name));
        LogSpec wanted = stated.withSettings(stated.settings().over(settings)).with(LogSettings.PARTITIONS, count);
        return (wanted.equals(stated) ? Futures.done() : session.logs().define(wanted.withSubscriptions(List.of())))
                .compose(defined -> session.logs().describe(name))
                .map(log -> log.partitions().stream()
                        .mapToLong(LogStatus.Partition::endOffset)
                        .toArray())
                .compose(ends -> checkSource(topicId, Arrays.stream(ends).anyMatch(end -> end > 0))
                        .map(ends));
    }

    /** A topic that was made anew, or another cluster's, has other records at the same offsets. */
    private Future<Void> checkSource(Uuid topicId, boolean begun) {
        String group = Mirrors.SOURCE_PREFIX + name;
        byte[] source = (logId + " " + topicId).getBytes(UTF_8);
        return session.state().read(group).compose(stored -> {
            if (Arrays.equals(source, stored.get(SOURCE_KEY))) {
                return Futures.done();
            } else if (begun) {
                throw new Halt(
                        "the log holds records that are not from this topic, which may have been made anew; promote or delete the log");
            }
            return session.state().write(List.of(StateChange.put(group, SOURCE_KEY, source)));
        });
    }

    Future<Void> store(Map<Integer, List<CommittedBatches.Piece>> fetched) {
        LogRef log = log();
        List<Future<?>> stored = new ArrayList<>();
        fetched.forEach((partition, pieces) -> pieces.forEach(piece -> stored.add(partitions
                .copy(log, partition, piece.stretch(), piece.batch())
                .map(appended -> {
                    if (appended.verdict() != Partitions.Verdict.STORED) {
                        throw new Halt("partition " + partition + " cannot be copied from offset "
                                + piece.stretch().fromOffset() + ": " + appended.detail());
                    }
                    context.count("messages", piece.records());
                    return null;
                }))));
        return Future.join(stored).mapEmpty();
    }

    Future<Void> follow(String group, Map<Integer, OffsetAndMetadata> positions) {
        long id = log().id();
        List<CommittedOffset> offsets = positions.entrySet().stream()
                .map(at -> new CommittedOffset(
                        new TopicPartition(name, at.getKey()),
                        at.getValue().offset(),
                        id,
                        -loop.nowMillis(),
                        at.getValue().metadata()))
                .toList();
        return new CoordinatorCalls(context.host().cluster(), loop).follow(group, offsets);
    }
}
