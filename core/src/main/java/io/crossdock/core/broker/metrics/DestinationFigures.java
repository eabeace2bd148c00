package io.crossdock.core.broker.metrics;

import io.crossdock.api.Address;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.admin.Insight;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.api.admin.ResidentFigures;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The figures of queues, logs and groups. The largest get their own labels, and the rest add up under one. */
record DestinationFigures(
        List<QueueStatus> queues,
        ResidentFigures residents,
        List<LogStatus> logs,
        List<Lag> lags,
        List<JobFigures> jobs) {
    private static final String OTHER = "(other)";
    private static final String CLIENTS = "(clients)";
    private static final int MAX_LABEL_CHARS = 256;

    private static final long PATIENCE_MILLIS = 3_000;

    record Lag(String log, GroupStatus group) {}

    /** The offsets that have gone from its log before the group reached them. */
    private static long missed(GroupStatus group, List<LogStatus.Partition> partitions) {
        return partitions.stream()
                .mapToLong(partition -> Math.max(
                        0,
                        partition.startOffset() - group.nextOffsets().getOrDefault(partition.index(), Long.MAX_VALUE)))
                .sum();
    }

    static Future<DestinationFigures> gather(Session system) {
        Promise<Void> late = Promise.promise();
        Loop.Timer timer = system.loop().schedule(PATIENCE_MILLIS, late::complete);
        AdminSession admin = AdminSession.of(system);
        List<String> queueNames = system.queues().list().stream()
                .map(QueueSpec::name)
                .filter(name -> !admin.namespaces().hasBorrowed(new Address.Queue(name)))
                .toList();
        List<String> logNames = system.logs().list().stream().map(LogSpec::name).toList();
        Future<List<QueueStatus>> queues = each(late.future(), queueNames, system.queues()::describe);
        Future<List<LogStatus>> logs = each(late.future(), logNames, system.logs()::describe);
        Future<List<List<Lag>>> lags = each(
                late.future(),
                logNames,
                log -> admin.groups()
                        .list(log)
                        .map(groups -> groups.stream()
                                .map(group -> new Lag(log, group))
                                .toList()));
        Future<List<JobFigures>> jobs = each(
                late.future(),
                JobFigures.KINDS,
                kind -> admin.resources().list(kind).map(all -> new JobFigures(kind, all)));
        Future<List<ResidentFigures>> residents =
                each(late.future(), List.of(admin.insight()), Insight::residentFigures);
        return Future.all(queues, residents, logs, lags, jobs)
                .andThen(done -> timer.cancel())
                .map(all -> new DestinationFigures(
                        queues.result(),
                        residents.result().stream().findAny().orElse(ResidentFigures.ofIdle(0, 0, 0)),
                        logs.result(),
                        lags.result().stream().flatMap(List::stream).toList(),
                        jobs.result()));
    }

    /** Leaves out a destination that was deleted meanwhile, or whose shard has stopped or has no leader. */
    private static <S, T> Future<List<T>> each(Future<Void> late, List<S> all, Function<S, Future<T>> describe) {
        List<Future<T>> asked = all.stream().map(describe).toList();
        return Future.any(Future.join(asked).otherwiseEmpty(), late)
                .transform(ended -> Future.succeededFuture(asked.stream()
                        .filter(Future::succeeded)
                        .map(Future::result)
                        .toList()));
    }

    boolean isEmpty() {
        return queues.isEmpty() && residents.queues() == 0 && logs.isEmpty();
    }

    void addTo(Scrape out, int limit, long shareBytes) {
        Map<String, Long> backlogs = new HashMap<>();
        queues.forEach(queue -> backlogs.put(queue.spec().name(), queue.messages()));
        lags.stream()
                .filter(lag -> lag.group().kind().equals(GroupStatus.SHARED))
                .forEach(lag -> backlogs.put(
                        LogGroups.queueName(lag.log(), lag.group().name()),
                        lag.group().lag()));
        jobs.forEach(kind -> kind.addTo(out, backlogs));
        Predicate<QueueStatus> named = queue -> queue.spec().kind() == QueueSpec.Kind.ORDINARY
                || queue.spec().scope() == QueueSpec.Scope.SHARED
                || queue.spec().scope() == QueueSpec.Scope.DURABLE
                || queue.spec().scope() == QueueSpec.Scope.CLIENT;
        queues.stream()
                .filter(named.negate())
                .forEach(queue -> add(out, queue, CLIENTS, queue.sizeBytes(), shareBytes));
        if (residents.queues() > residents.named().size()) {
            add(out, residents.others(), CLIENTS, residents.largestBytes(), shareBytes);
        }
        out.gauge(
                "abandoned.messages",
                "Messages that are kept from subscriptions which were set aside.",
                queues.stream()
                        .filter(queue -> queue.spec().name().startsWith(QueueSpec.ABANDONED_PREFIX))
                        .mapToLong(QueueStatus::messages)
                        .sum());
        ranked(
                Stream.concat(queues.stream().filter(named), residents.named().stream()),
                QueueStatus::messages,
                limit,
                (queue, own) -> add(out, queue, label(queue.spec().name(), own), queue.sizeBytes(), shareBytes));
        ToLongFunction<LogStatus> logBytes = log -> log.partitions().stream()
                .mapToLong(LogStatus.Partition::sizeBytes)
                .sum();
        ranked(logs.stream(), logBytes, limit, (log, own) -> {
            Scrape of = out.with("log", label(log.spec().name(), own));
            for (LogStatus.Partition partition : log.partitions()) {
                long trimmed = partition.startOffset();
                of.gauge("log.bytes", "Bytes that a log keeps.", partition.sizeBytes());
                of.gauge("log.local.bytes", "Those of them that are on the nodes.", partition.localBytes());
                of.counter("log.appended", "Offsets that a log has given out.", partition.endOffset());
                of.counter("log.trimmed", "Offsets that retention or an operator has removed from a log.", trimmed);
            }
        });
        Map<String, List<LogStatus.Partition>> partitions =
                logs.stream().collect(Collectors.toMap(log -> log.spec().name(), LogStatus::partitions));
        ranked(lags.stream(), lag -> lag.group().lag(), limit, (lag, own) -> {
            GroupStatus group = lag.group();
            Scrape of = out.with("log", label(lag.log(), own)).with("group", label(group.name(), own));
            long missed = missed(group, partitions.getOrDefault(lag.log(), List.of()));
            of.gauge("group.lag", "Records that a group has not reached or not settled.", group.lag());
            of.gauge("group.missed", "Offsets that were trimmed before a group reached them.", missed);
        });
    }

    private static <T> void ranked(Stream<T> all, ToLongFunction<T> size, int limit, BiConsumer<T, Boolean> add) {
        List<T> sorted = all.sorted(Comparator.comparingLong(size).reversed()).toList();
        for (int i = 0; i < sorted.size(); i++) {
            add.accept(sorted.get(i), i < limit);
        }
    }

    private static String label(String name, boolean own) {
        return own && name.length() <= MAX_LABEL_CHARS ? Text.printable(name) : OTHER;
    }

    private static void add(Scrape scrape, QueueStatus queue, String name, long largestBytes, long shareBytes) {
        Scrape out = scrape.with("queue", name);
        Map.of("ready", queue.ready(), "in_flight", queue.inFlight(), "delayed", queue.delayed())
                .forEach((state, n) -> out.with("state", state).gauge("queue.messages", "Messages in a queue.", n));
        Map.of("expired", queue.expired(), "dropped", queue.dropped(), "dead_lettered", queue.deadLettered())
                .forEach((how, count) -> out.with("how", how)
                        .counter("queue.removed", "Messages that left a queue unprocessed.", count));
        double share = (double) largestBytes / Math.max(1, shareBytes);
        double ageSeconds = queue.oldestAgeMillis() / 1e3;
        out.gauge("queue.bytes", "Bytes in a queue.", queue.sizeBytes());
        out.greatest("queue.share.used", "How much of its share of the disk a queue takes.", share);
        out.gauge("queue.consumers", "Consumers of a queue.", queue.consumers());
        out.greatest("queue.oldest.age.seconds", "How long a queue's oldest message has waited.", ageSeconds);
    }
}
