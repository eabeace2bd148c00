package io.crossdock.stream.share;

import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.api.log.GroupCopies;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.config.GroupConfig;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/** A share group's part of one topic. It is the log's shared group of the same name, and so a queue. */
public record SharedGroup(Session session, LogRef log, String name) {
    /** How far the group is in one partition: its first record that is not settled, and how many are not. */
    public record Progress(long startOffset, long lag) {}

    private static final int PAGE_MESSAGES = 4_096;

    /** The group's parts in the topics that the user sees. */
    public static List<SharedGroup> all(Session session, Partitions partitions, String name) {
        return session.logs().list().stream()
                .flatMap(spec -> Stream.ofNullable(partitions.find(spec.name())))
                .map(log -> new SharedGroup(session, log, name))
                .filter(SharedGroup::exists)
                .toList();
    }

    String queue() {
        return LogGroups.queueName(log.name(), name);
    }

    public boolean exists() {
        return session.queues().find(queue()) != null;
    }

    /** Creates it unless it exists. */
    Future<Void> ensure(GroupConfig config, LogStart start) {
        return groups().declare(new LogQuery(log.name(), start, -1, null, null, new LogQuery.Group(name, false)))
                .compose(isNew -> isNew ? limitDeliveries(config) : Futures.done());
    }

    /** The group's own config outweighs the operator's defaults for its queue, and those outweigh Kafka's. */
    public Future<Void> limitDeliveries(GroupConfig config) {
        Settings inherited = session.queues().inherited(queue());
        boolean inherits =
                inherited.has(QueueSettings.MAX_DELIVERIES) && !config.given().containsKey(GroupConfig.DELIVERY_LIMIT);
        int limit = inherits ? inherited.get(QueueSettings.MAX_DELIVERIES) : config.deliveryLimit();
        return settings().get(QueueSettings.MAX_DELIVERIES) == limit
                ? Futures.done()
                : session.queues().configure(queue(), Settings.NONE.with(QueueSettings.MAX_DELIVERIES, limit));
    }

    Settings settings() {
        QueueSpec spec = session.queues().find(queue());
        return (spec == null ? Settings.NONE : spec.settings())
                .over(session.queues().inherited(queue()));
    }

    /** By partition. The cursors are read before the queue, so a record that moves between them is counted once. */
    public Future<Map<Integer, Progress>> progress() {
        return groups().list(log.name()).compose(all -> {
            Map<Integer, Long> cursors = all.stream()
                    .filter(group -> group.name().equals(name) && group.kind().equals(GroupStatus.SHARED))
                    .findAny()
                    .map(GroupStatus::nextOffsets)
                    .orElse(Map.of());
            return cursors.isEmpty()
                    ? Future.succeededFuture(Map.of())
                    : session.logs().describe(log.name()).compose(status -> {
                        Map<Integer, Progress> progress = new TreeMap<>();
                        cursors.forEach((index, cursor) -> {
                            LogStatus.Partition partition = status.partitions().get(index);
                            long next = Math.max(cursor, partition.startOffset());
                            progress.put(index, new Progress(next, Math.max(0, partition.endOffset() - next)));
                        });
                        return addUnsettled(-1, cursors, progress).map(progress);
                    });
        });
    }

    private Future<Void> addUnsettled(long afterId, Map<Integer, Long> cursors, Map<Integer, Progress> progress) {
        return session.queues().browse(queue(), afterId, PAGE_MESSAGES, null).compose(page -> {
            for (QueuedMessage queued : page) {
                LogRecord record = GroupCopies.recordOf(queued.message());
                if (record != null && record.offset() < cursors.getOrDefault(record.partition(), 0L)) {
                    progress.computeIfPresent(
                            record.partition(),
                            (index, known) ->
                                    new Progress(Math.min(known.startOffset, record.offset()), known.lag + 1));
                }
            }
            return page.isEmpty()
                    ? Futures.done()
                    : addUnsettled(page.get(page.size() - 1).id(), cursors, progress);
        });
    }

    /** Sets where some partitions start. The others go back to their first record that is not settled, so that none is skipped. */
    public Future<Void> move(GroupConfig config, Map<Integer, Long> startOffsets) {
        return ensure(config, config.shareStart(session.loop().nowMillis()))
                .compose(made -> progress())
                .compose(progress -> {
                    List<Long> offsets = IntStream.range(0, log.partitions())
                            .mapToObj(index -> startOffsets.getOrDefault(
                                    index, progress.getOrDefault(index, new Progress(0, 0)).startOffset))
                            .toList();
                    return groups().rewind(log.name(), name, new LogStart.Offsets(offsets));
                });
    }

    /** Fails while a reader of any protocol is attached. */
    public Future<Void> checkUnused() {
        return session.queues().describe(queue()).map(status -> {
            if (status.consumers() > 0) {
                throw Errors.NON_EMPTY_GROUP.exception("the group still has readers of " + Text.quote(log.name()));
            }
            return null;
        });
    }

    public Future<Void> delete() {
        return groups().delete(log.name(), name);
    }

    private LogGroups groups() {
        return AdminSession.of(session).groups();
    }
}
